# For NGINX Gateway Fabric: the policy defines a zone in the Gateway "gateway",
# and the filter admits a route's requests through it.
---
apiVersion: gateway.nginx.org/v1alpha1
kind: SnippetsPolicy
metadata:
  name: apf
  namespace: shop
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: gateway
  snippets:
    - context: main
      value: |
        load_module /usr/lib/nginx/modules/ngx_http_apf_module.so;
    - context: http
      value: |
        apf_zone orders seats=20 size=1m {
            apf_priority_level interactive shares=75 lendable=50%;
            apf_priority_level batch       shares=20 borrowing_limit=0%;

            apf_flowschema exports level=batch path=/orders/exports/*;
            apf_flowschema others  level=interactive;
        }

        server {
            listen 127.0.0.1:9145;
            access_log off;
            location = /metrics { apf_metrics; }
            location /          { apf_admin; }
        }
---
apiVersion: gateway.nginx.org/v1alpha1
kind: SnippetsFilter
metadata:
  name: apf-orders
  namespace: shop
spec:
  snippets:
    - context: http.server.location
      value: |
        apf orders;
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: orders
  namespace: shop
spec:
  parentRefs:
    - name: gateway
  rules:
    - matches:
        - path: {type: PathPrefix, value: /orders}
      filters:
        - type: ExtensionRef
          extensionRef:
            group: gateway.nginx.org
            kind: SnippetsFilter
            name: apf-orders
      backendRefs:
        - name: orders
          port: 8000
