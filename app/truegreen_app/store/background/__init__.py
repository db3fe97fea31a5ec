"""Tables of the queue, of webhook deliveries and of replicas."""
