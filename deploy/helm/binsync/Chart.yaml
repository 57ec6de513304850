apiVersion: v2
name: binsync
description: Moves live MySQL tables into shards, one pod for each job
type: application
version: 0.1.0
appVersion: 0.1.0
