# One migration, divided by tables between two jobs that share their targets.
secrets:
  existingEnv: shop-passwords
serviceMonitor:
  enabled: true
jobs:
  - name: orders
    storage: 50Gi
    config: |
      sources:
        - {name: old, url: "mysql://binsync:${OLD_PASSWORD}@db-old.example.com/shop"}
      targets:
        - {name: dn0, url: "mysql://binsync:${NEW_PASSWORD}@db-a.example.com/shop_0"}
        - {name: dn1, url: "mysql://binsync:${NEW_PASSWORD}@db-b.example.com/shop_1"}
      tables:
        - name: orders
          shard: {column: customer_id, function: mod}
        - name: order_items
          parent: {table: orders, column: order_id, references: id}
  - name: events
    config: |
      sources:
        - {name: old, url: "mysql://binsync:${OLD_PASSWORD}@db-old.example.com/shop"}
      targets:
        - {name: dn0, url: "mysql://binsync:${NEW_PASSWORD}@db-a.example.com/shop_0"}
        - {name: dn1, url: "mysql://binsync:${NEW_PASSWORD}@db-b.example.com/shop_1"}
      tables:
        - name: "events_*"
          shard: {column: customer_id, function: mod}
