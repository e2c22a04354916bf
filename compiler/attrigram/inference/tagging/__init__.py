"""`infer` on annotated records: a grammar that extracts their parts."""
