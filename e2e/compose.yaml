# The shared servers of the end-to-end tests, for `make e2e-docker`. They match rig/servers.go.
name: binsync-e2e

x-mysql: &mysql
  image: mysql:8.4
  environment:
    MYSQL_ROOT_PASSWORD: ${BINSYNC_DOCKER_PASSWORD:?choose a root password}
  tmpfs: [/var/lib/mysql]
  healthcheck:
    # Over TCP, because the image's first, temporary server answers on the socket.
    test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
    interval: 1s
    retries: 120

services:
  source:
    <<: *mysql
    command: --server-id=1 --log-bin --max-connections=1000 --gtid-mode=ON --enforce-gtid-consistency=ON --default-time-zone=-05:00
    ports: ["127.0.0.1:33061:3306"]
  source-no-gtid:
    <<: *mysql
    command: --server-id=2 --log-bin --max-connections=1000
    ports: ["127.0.0.1:33062:3306"]
  target-a:
    <<: *mysql
    command: --server-id=3 --log-bin --max-connections=1000 --gtid-mode=ON --enforce-gtid-consistency=ON --default-time-zone=+09:00 --local-infile=ON
    ports: ["127.0.0.1:33063:3306"]
  target-b:
    <<: *mysql
    command: --server-id=4 --log-bin --max-connections=1000
    ports: ["127.0.0.1:33064:3306"]
