# Copies the database off the machine about once a second. Use Litestream 0.5.17 or later: earlier ones embed a SQLite
# that can, rarely, corrupt a database which two processes write.
#
# The environment gives LINKWREN_DATA_DIR, REPLICA_URL (such as s3://bucket/linkwren), and for S3
# LITESTREAM_ACCESS_KEY_ID and LITESTREAM_SECRET_ACCESS_KEY. Never let two machines write to one replica.
snapshot:
  interval: 6h
  retention: 72h
dbs:
  - path: ${LINKWREN_DATA_DIR}/linkwren.db
    replica:
      url: ${REPLICA_URL}
      sync-interval: 1s
