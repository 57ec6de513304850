CREATE DATABASE parcels CHARACTER SET utf8mb4;
USE parcels;

CREATE TABLE regions (
  id INT PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  surcharge DECIMAL(5,2) NOT NULL
);

CREATE TABLE couriers (
  id INT PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  region_id INT NOT NULL,
  deliveries INT NOT NULL DEFAULT 0
);

CREATE TABLE customers (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  name VARCHAR(40) NOT NULL,
  region_id INT NOT NULL
);

CREATE TABLE orders (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  customer_id BIGINT NOT NULL,
  courier_id INT,
  status ENUM('placed', 'shipped', 'delivered') NOT NULL DEFAULT 'placed',
  placed_at DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  KEY (customer_id)
);

CREATE TABLE order_items (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  order_id BIGINT NOT NULL,
  description VARCHAR(40) NOT NULL,
  price DECIMAL(8,2) NOT NULL,
  KEY (order_id)
);

CREATE TABLE digits (d INT PRIMARY KEY);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);

INSERT INTO regions VALUES (1, 'North', 0), (2, 'South', 0), (3, 'East', 1.50), (4, 'West', 1.50), (5, 'Islands', 7.25);

INSERT INTO couriers (id, name, region_id)
SELECT n, CONCAT('Courier ', n), 1 + n % 5 FROM (SELECT 1 + a.d + 10 * b.d AS n FROM digits a, digits b) numbers;

INSERT INTO customers
SELECT n, CONCAT('Customer ', n), 1 + n % 5
FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS n FROM digits a, digits b, digits c, digits e) numbers ORDER BY n;

INSERT INTO orders (id, customer_id, courier_id, status)
SELECT id + 10000 * d AS n, 1 + CRC32(id + 10000 * d) % 10000, 1 + id % 100, 1 + id % 3 FROM customers, digits WHERE d < 4 ORDER BY n;

INSERT INTO order_items
SELECT 2 * id - d AS n, id, ELT(1 + (id + d) % 4, 'Books', 'Café beans', 'Shoes', 'Tea 🍵'), CRC32(2 * id - d) % 20000 / 100
FROM orders, digits WHERE d < 2 ORDER BY n;

DROP TABLE digits;
