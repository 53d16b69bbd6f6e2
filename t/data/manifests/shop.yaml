# A shop's policy, with objects of other kinds in between.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: checkout
  uid: 11111111-2222-4333-8444-555555555555
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 60
    lendablePercent: 25
    borrowingLimitPercent: 150
    limitResponse:
      type: Queue
      queuing:
        queues: 32
        handSize: 4
        queueLengthLimit: 10
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: orders
  uid: 66666666-7777-4888-9999-000000000000
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration:
    name: checkout
  distinguisherMethod:
    type: ByUser
  rules:
  - subjects:
    - kind: User
      user:
        name: zoë
    - kind: Group
      group:
        name: system:unauthenticated
    resourceRules:
    - &orders
      verbs: [get, list]
      apiGroups: [shop.example.com]
      resources: [orders]
      namespaces: [shop]
    - <<: *orders
      verbs: [watch]
      clusterScope: true
    nonResourceRules:
    - verbs: [get, post]
      nonResourceURLs: [/orders]
