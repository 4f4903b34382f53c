//! A throwaway Kubernetes control plane and stand-in actors, for tests and the demo.
