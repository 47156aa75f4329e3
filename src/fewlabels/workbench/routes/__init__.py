"""The routes below /api, which docs/http.md describes."""
