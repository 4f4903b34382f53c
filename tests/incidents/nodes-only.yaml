# What `kubectl get nodes` saves.
apiVersion: v1
kind: List
items:
# why node/open: nothing
- {apiVersion: v1, kind: Node, metadata: {name: open}, status: &ready {conditions: [{type: Ready, status: "True"}]}}
# why node/cordoned: cannot tell
#   says hold no Pod
- {apiVersion: v1, kind: Node, metadata: {name: cordoned}, spec: {unschedulable: true}, status: *ready}
# why node/full: Node/full
#   says DiskPressure
- {apiVersion: v1, kind: Node, metadata: {name: full}, status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]}}
