# 包裹
databaseName: parcels
dataSources:
  ds_1: {jdbcUrl: "jdbc:mysql://west.example.com:3306/parcels_1?useSSL=false", username: app, password: top-secret}
  replica: {url: "jdbc:mysql://replica.example.com/copy", username: app}
  primary:
    url: jdbc:mysql://east.example.com/parcels_0
    username: app
    password: top-secret
rules:
  - !SHARDING
    tables:
      orders:
        actualDataNodes: ds_${0..1}.orders_$->{0..3}
        tableStrategy:
          standard: {shardingColumn: id, shardingAlgorithmName: by_id}
      customers: {}
      events:
        actualDataNodes: ds_0.events_${[2023, 2024]}${(1..12).collect{m -> m.toString().padLeft(2, '0')}}
        tableStrategy:
          standard: {shardingColumn: at, shardingAlgorithmName: monthly}
      audits:
        databaseStrategy:
          hint: {shardingAlgorithmName: by_customer}
      routes:
        databaseStrategy:
          standard: {shardingColumn: id, shardingAlgorithmName: shifted}
    autoTables:
      scans:
        actualDataSources: ds_0, ds_1
        shardingStrategy:
          standard: {shardingColumn: id, shardingAlgorithmName: bounds}
    bindingTables: ["orders,customers"]
    defaultShardingColumn: customer_id
    defaultDatabaseStrategy:
      standard: {shardingAlgorithmName: by_customer}
    defaultTableStrategy:
      none:
    shardingAlgorithms:
      by_customer:
        type: MOD
        props: {sharding-count: 2}
      by_id:
        type: inline
        props:
          algorithm-expression: orders_${id % 4}
      shifted:
        type: INLINE
        props:
          algorithm-expression: ds_${id >>> 63}
      bounds:
        type: BOUNDARY_RANGE
        props:
          sharding-ranges: 10,20,30
      monthly:
        type: INTERVAL
        props:
          datetime-pattern: yyyy-MM-dd HH:mm:ss
          datetime-lower: 2023-01-01 00:00:00
          sharding-suffix-pattern: yyyyMM
          datetime-interval-unit: MONTHS
  - !BROADCAST
    tables: [regions]
  - !SINGLE
    tables: [ds_1.couriers, "*.*"]
  - !READWRITE_SPLITTING
    dataSourceGroups:
      ds_0: {writeDataSourceName: primary, readDataSourceNames: [replica]}
  - !MASK
    tables: {}
