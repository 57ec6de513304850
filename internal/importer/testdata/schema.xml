<?xml version="1.0"?>
<!DOCTYPE mycat:schema SYSTEM "schema.dtd">
<mycat:schema xmlns:mycat="http://io.mycat/">
  <!-- 包裹 -->
  <schema name="parcels" dataNode="dn0">
    <table name="orders, refunds" dataNode="dn$0-3" rule="by-customer"/>
    <table name="customers" dataNode="dn3,dn$0-1" rule="by-city">
      <childTable name="addresses" joinKey="city" parentKey="city">
        <childTable name="notes" joinKey="address_id" parentKey="id"/>
      </childTable>
    </table>
    <table name="scans" dataNode="dn1" subTables="scans_$1-4" rule="by-customer"/>
    <table name="labels" dataNode="dn$0-1" rule="by-slot"/>
    <table name="regions" dataNode="dn$0-3" type="global"/>
    <table name="routes" dataNode="distribute(dn$0-3)" rule="by-customer">
      <childTable name="stops" joinKey="route_id" parentKey="id"/>
    </table>
    <table name="audits" dataNode="dn$0-3" rule="by-own-code"/>
    <table name="cramped" dataNode="dn$0-1" rule="by-customer"/>
  </schema>
  <dataNode name="dn$0-3" dataHost="east,west" database="parcels_$0-1"/>
  <dataHost name="east" dbType="mysql" dbDriver="native">
    <heartbeat>select 1</heartbeat>
    <writeHost host="e1" url="east.example.com:3306" user="app" password="top-secret"/>
  </dataHost>
  <dataHost name="west" dbType="mysql" dbDriver="jdbc">
    <writeHost host="w1" url="jdbc:mysql://west.example.com:3307?useSSL=false&amp;password=top-secret" user="app@west" password="top-secret"/>
  </dataHost>
</mycat:schema>
