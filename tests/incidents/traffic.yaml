apiVersion: v1
kind: List
items:
# why svc/fine: nothing
- {apiVersion: v1, kind: Service, metadata: {name: fine, namespace: shop}, spec: {selector: {app: fine}, ports: [{port: 80}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: fine-a, namespace: shop, labels: {app: fine}}, status: {conditions: [{type: Ready, status: "True"}]}}
- {apiVersion: v1, kind: Pod, metadata: {name: fine-b, namespace: shop, labels: {app: fine}}}
# why svc/outside: nothing
- {apiVersion: v1, kind: Service, metadata: {name: outside, namespace: shop}, spec: {type: ExternalName}}
# why svc/typo: Service/typo
#   says app=wbe
- {apiVersion: v1, kind: Service, metadata: {name: typo, namespace: shop}, spec: {selector: {app: wbe}}}
# why svc/guard: Deployment/guard
#   says scaled to zero
- {apiVersion: v1, kind: Service, metadata: {name: guard, namespace: policy}, spec: {selector: {app: guard}}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: guard, namespace: policy}, spec: {replicas: 0, template: {metadata: {labels: {app: guard}}}}}

# why ing/fine: nothing
- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: fine, namespace: shop}, spec: {defaultBackend: {service: {name: fine, port: {number: 80}}}}}
# why ing/port: Service/fine
- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: port, namespace: shop}, spec: {defaultBackend: {service: {name: fine, port: {number: 81}}}}}
# why ing/lost: Service/gone
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: lost, namespace: shop}
  spec: {rules: [{http: {paths: [{backend: {service: {name: fine}}}, {backend: {service: {name: gone}}}]}}]}

# why deploy/refused: Deployment/guard
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: refused, namespace: shop}
  spec: {template: {metadata: {labels: {app: refused}}}}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: 'failed calling webhook "guard.example.com": no endpoints'}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: guard}
  webhooks: [{name: guard.example.com, clientConfig: {service: {namespace: policy, name: guard}}}]

# why deploy/injector: deadlock of Deployment/injector MutatingWebhookConfiguration/injector Service/injector
# why svc/injector: deadlock of Deployment/injector MutatingWebhookConfiguration/injector Service/injector
# why deploy/victim: deadlock of Deployment/injector MutatingWebhookConfiguration/injector Service/injector
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: injector, namespace: mesh}
  spec: {template: {metadata: {labels: {app: injector}}}}
  status: &refused {conditions: [{type: ReplicaFailure, status: "True", message: 'failed calling webhook "inject.example.com": no endpoints'}]}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: victim, namespace: shop}, spec: {template: {}}, status: *refused}
- {apiVersion: v1, kind: Service, metadata: {name: injector, namespace: mesh}, spec: {selector: {app: injector}}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: injector}
  webhooks: [{name: inject.example.com, clientConfig: {service: {namespace: mesh, name: injector}}}]

# why hpa/blind: Service/metrics
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: blind, namespace: policy}
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: guard}}
  status: {conditions: [{type: ScalingActive, status: "False", reason: FailedGetResourceMetric}]}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1beta1.metrics.k8s.io}
  spec: {group: metrics.k8s.io, service: {namespace: kube-system, name: metrics}}
  status: {conditions: [{type: Available, status: "False", reason: ServiceNotFound}]}

# why deploy/orphan: Service/uninstalled
#   says webhook-backend-gone
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: orphan, namespace: shop}
  spec: {template: {}}
  status: {conditions: [{type: ReplicaFailure, status: "True", message: 'failed calling webhook "left.example.com": service "uninstalled" not found'}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: left}
  webhooks:
  - name: left.example.com
    failurePolicy: Fail
    clientConfig: {service: {namespace: policy, name: uninstalled}}
    rules: [{operations: [CREATE], apiGroups: [""], resources: [pods]}]

# why svc/kubernetes: cannot tell
- {apiVersion: v1, kind: Service, metadata: {name: kubernetes, namespace: default}, spec: {ports: [{port: 443}]}}
