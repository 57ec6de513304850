<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE mycat:rule SYSTEM "rule.dtd">
<mycat:rule xmlns:mycat="http://io.mycat/">
  <!-- 分片规则 -->
  <tableRule name="by-customer"><rule><columns>customer_id</columns><algorithm>mod4</algorithm></rule></tableRule>
  <tableRule name="by-city"><rule><columns>city</columns><algorithm>城市</algorithm></rule></tableRule>
  <tableRule name="by-slot"><rule><columns>code</columns><algorithm>slots</algorithm></rule></tableRule>
  <tableRule name="by-own-code"><rule><columns>id</columns><algorithm>own</algorithm></rule></tableRule>
  <function name="mod4" class="io.mycat.route.function.PartitionByMod">
    <property name="count"> 4 </property><!-- one for each node -->
  </function>
  <function name="城市" class="io.mycat.route.function.PartitionByFileMap">
    <property name="mapFile">cities.txt</property>
    <property name="type">1</property>
  </function>
  <function name="slots" class="io.mycat.route.function.PartitionByCRC32PreSlot">
    <property name="count">9</property>
  </function>
  <function name="own" class="com.example.ByOwnCode"/>
</mycat:rule>
