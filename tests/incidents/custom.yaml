apiVersion: v1
kind: List
items:
# why shop.example.com/fine: nothing
- apiVersion: example.com/v1
  kind: Shop
  metadata: {name: fine, namespace: shop}
  status: {conditions: [{type: Ready, status: "True"}, {type: Degraded, status: "False"}, {type: Paused, status: "False"}]}
- {apiVersion: v1, kind: Service, metadata: {name: spare, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: fine}]}, spec: {selector: {a: b}}}
# why shops/settings: nothing
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: settings, namespace: shop}, spec: {a: 1}}
# why shop/odd: nothing
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: odd, namespace: shop}, spec: [1], status: {conditions: {a: b}, phase: 3, health: [], observedGeneration: abc}}
# why shop/odder: nothing
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: odder, namespace: shop}, status: {conditions: [fine, {type: Ready, status: true}]}}

# why shop/nested: Secret/password
#   says waiting for the database
- apiVersion: example.com/v1
  kind: Shop
  metadata: {name: nested, namespace: shop}
  status: {conditions: [{type: Ready, status: "False", message: waiting for the database}]}
- apiVersion: db.example.com/v1
  kind: Database
  metadata: {name: nested, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: nested}]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: nested, namespace: shop, ownerReferences: [{apiVersion: db.example.com/v1, kind: Database, name: nested}]}
  spec: {replicas: 1}
  status: {replicas: 1}
- apiVersion: v1
  kind: Pod
  metadata: {name: nested-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: nested}]}
  spec: {nodeName: a}
  status: {containerStatuses: [{name: db, state: {waiting: {reason: CreateContainerConfigError, message: secret "password" not found}}}]}

# why shop/stalled: Shop/stalled
#   says out of credit
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: stalled, namespace: shop}, status: {conditions: [{type: Stalled, status: "True", message: out of credit}]}}
# why shop/phased: Shop/phased
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: phased, namespace: shop}, status: {phase: Provisioning}}
# why shop/running: nothing
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: running, namespace: shop}, status: {phase: Running}}

# why shop/asleep: Shop/asleep
#   says paused on purpose
# why database/asleep: Shop/asleep
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: asleep, namespace: shop}, spec: {suspend: true}}
- apiVersion: db.example.com/v1
  kind: Database
  metadata: {name: asleep, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: asleep}]}
  status: {phase: Pending}

# why shop/egg: deadlock of Shop/egg Shop/hen
- apiVersion: example.com/v1
  kind: Shop
  metadata: {name: egg, namespace: shop}
  spec: {dependsOn: [{name: hen}, {name: fine}]}
  status: &dependent {conditions: [{type: Ready, status: "False", reason: DependencyNotReady}]}
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: hen, namespace: shop}, spec: {dependsOn: [egg]}, status: *dependent}

# why shop/yin: nothing
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: yin, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: yang}]}}
- {apiVersion: example.com/v1, kind: Shop, metadata: {name: yang, namespace: shop, ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: yin}]}}
