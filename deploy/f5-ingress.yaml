# For the F5 NGINX Ingress Controller: limits the service "orders" in the
# namespace "shop", behind any Ingress or VirtualServer.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nginx-config
  namespace: nginx-ingress
data:
  main-snippets: |
    load_module /usr/lib/nginx/modules/ngx_http_apf_module.so;

  http-snippets: |
    apf_zone orders seats=20 size=1m {
        apf_priority_level interactive shares=75 lendable=50%;
        apf_priority_level batch       shares=20 borrowing_limit=0%;

        apf_flowschema exports level=batch path=/orders/exports/*;
        apf_flowschema others  level=interactive;
    }

    map $resource_namespace/$service $service_zone {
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

  # Reads the map early, since an ExternalAuth policy overwrites $service.
  location-snippets: |
    set $chosen_zone $service_zone;
