"""What each webhook changes in the store, and the work that it queues."""
