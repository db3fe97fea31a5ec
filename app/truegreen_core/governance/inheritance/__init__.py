"""What a check says of the policies that lie below a repository's own."""
