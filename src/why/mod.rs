//! Follows the waits from an object down to its root causes.
