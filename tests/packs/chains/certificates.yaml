# An Application that waits for a Challenge, and an Issuer that is to sign its own CA.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec: {destination: {server: "https://kubernetes.default.svc"}}
status:
  health: {status: Progressing}
  sync: {status: OutOfSync}
  operationState: {phase: Running, message: waiting for healthy state of cert-manager.io/Certificate/web}
  resources:
    - {group: cert-manager.io, version: v1, kind: Certificate, namespace: shop, name: web}
    - {group: cert-manager.io, version: v1, kind: ClusterIssuer, name: acme}
    - {version: v1, kind: Secret, namespace: shop, name: password}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: acme}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: web, namespace: shop}
spec: {secretName: web, issuerRef: {kind: ClusterIssuer, name: acme}}
status: {conditions: [{type: Ready, status: "False", reason: DoesNotExist}, {type: Issuing, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: web-1, namespace: shop, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: web}]}
spec: {issuerRef: {kind: ClusterIssuer, name: acme}}
status: {conditions: [{type: Approved, status: "True"}, {type: Ready, status: "False", reason: Pending}]}
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: web-1-7, namespace: shop, ownerReferences: [{apiVersion: cert-manager.io/v1, kind: CertificateRequest, name: web-1}]}
status: {state: pending}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata: {name: web-1-7-3, namespace: shop, ownerReferences: [{apiVersion: acme.cert-manager.io/v1, kind: Order, name: web-1-7}]}
spec: {dnsName: shop.example.com}
status: {state: pending, reason: "Waiting for HTTP-01 challenge propagation: wrong status code '404'"}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: root, namespace: pki}
spec: {secretName: root, issuerRef: {name: ca}}
status: {conditions: [{type: Ready, status: "False", reason: DoesNotExist}, {type: Issuing, status: "True"}]}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: ca, namespace: pki}
spec: {ca: {secretName: root}}
status: {conditions: [{type: Ready, status: "False", reason: ErrGetKeyPair, message: 'secrets "root" not found'}]}
