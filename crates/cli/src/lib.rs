//! The `ipusim` command.
