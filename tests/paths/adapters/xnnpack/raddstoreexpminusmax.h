// The microkernel includes this for its own prototype, which nothing here needs.
