"""The words of findings about workflows, jobs and other providers' checks."""
