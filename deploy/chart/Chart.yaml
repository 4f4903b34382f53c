apiVersion: v2
name: unwedge
description: Finds Kubernetes controllers that wait for each other, and frees them
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.22.0-0"
keywords: [remediation, deadlock, operators]
