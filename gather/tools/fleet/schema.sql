-- The table that "gprofctl upload" fills and "gprofctl triage --from" reads. Times are nanoseconds.
CREATE TABLE IF NOT EXISTS gprof_stalls
(
  file UInt64,
  name String,
  date Int64,
  recorded Int64,
  version String,
  installation String,
  metadata_keys Array(String),
  metadata_values Array(String),
  -- The one row of a file without a stall has zeros and empty strings from here on.
  stall UInt64,
  finished UInt8,
  start Int64,
  length Int64,
  covered Int64,
  signature String,
  callback String,
  source String,
  cause String,
  explanation String,
  stack String
)
-- Merging only frees the space of rows that were sent twice: the queries count a stall once in any case.
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(toDateTime(intDiv(date, 1000000000)))
ORDER BY (stall, file, name, signature)
SETTINGS index_granularity = 1024
