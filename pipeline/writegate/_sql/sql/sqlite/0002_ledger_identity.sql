-- Equal for a gate's refusal and its retries, which share one entry. A pipeline's have none.
ALTER TABLE ledger ADD COLUMN identity TEXT;
CREATE UNIQUE INDEX ledger_by_identity ON ledger (identity) WHERE identity IS NOT NULL;
