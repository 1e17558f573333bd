"""The feed measures of Boeker & Urman and of KInIT. They describe; `analysis.inference` gives verdicts."""
