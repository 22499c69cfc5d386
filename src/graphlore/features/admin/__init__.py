"""Looking after a home: doctor, status, verify, rebuild, re-embed and cypher."""
