"""The service: webhooks, GitHub access, the evidence store, jobs, the API and the pages."""
