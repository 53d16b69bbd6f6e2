# For ingress-nginx: limits the service "orders" in the namespace "shop", behind
# any Ingress. Snippet annotations can stay off.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingress-nginx-controller
  namespace: ingress-nginx
data:
  # The default is too small for the longest names in the map.
  map-hash-bucket-size: "256"

  main-snippet: |
    load_module /usr/lib/nginx/modules/ngx_http_apf_module.so;

  http-snippet: |
    apf_zone orders seats=20 size=1m {
        apf_priority_level interactive shares=75 lendable=50%;
        apf_priority_level batch       shares=20 borrowing_limit=0%;

        apf_flowschema exports level=batch path=/orders/exports/*;
        apf_flowschema others  level=interactive;
    }

    map $namespace/$service_name $service_zone {
        default      off;
        shop/orders  orders;
    }

    apf $service_zone;

    server {
        listen 127.0.0.1:9145;
        access_log off;
        location = /metrics { apf_metrics; }
        location /          { apf_admin; }
    }
