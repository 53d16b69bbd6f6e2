# For the F5 NGINX Ingress Controller: a zone for each of 40 services, with no
# annotation and no mounted file. Each shares its seats fairly between clients.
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
    apf_zone accounts  seats=50 size=1m {}
    apf_zone addresses seats=50 size=1m {}
    apf_zone adverts   seats=50 size=1m {}
    apf_zone audit     seats=50 size=1m {}
    apf_zone baskets   seats=50 size=1m {}
    apf_zone billing   seats=50 size=1m {}
    apf_zone catalog   seats=50 size=1m {}
    apf_zone checkout  seats=50 size=1m {}
    apf_zone comments  seats=50 size=1m {}
    apf_zone coupons   seats=50 size=1m {}
    apf_zone couriers  seats=50 size=1m {}
    apf_zone currency  seats=50 size=1m {}
    apf_zone delivery  seats=50 size=1m {}
    apf_zone email     seats=50 size=1m {}
    apf_zone exports   seats=50 size=1m {}
    apf_zone feeds     seats=50 size=1m {}
    apf_zone fraud     seats=50 size=1m {}
    apf_zone gifts     seats=50 size=1m {}
    apf_zone images    seats=50 size=1m {}
    apf_zone inventory seats=50 size=1m {}
    apf_zone invoices  seats=50 size=1m {}
    apf_zone ledger    seats=50 size=1m {}
    apf_zone loyalty   seats=50 size=1m {}
    apf_zone messages  seats=50 size=1m {}
    apf_zone orders    seats=50 size=1m {}
    apf_zone payments  seats=50 size=1m {}
    apf_zone prices    seats=50 size=1m {}
    apf_zone profiles  seats=50 size=1m {}
    apf_zone ratings   seats=50 size=1m {}
    apf_zone refunds   seats=50 size=1m {}
    apf_zone reports   seats=50 size=1m {}
    apf_zone returns   seats=50 size=1m {}
    apf_zone reviews   seats=50 size=1m {}
    apf_zone search    seats=50 size=1m {}
    apf_zone sessions  seats=50 size=1m {}
    apf_zone stores    seats=50 size=1m {}
    apf_zone suppliers seats=50 size=1m {}
    apf_zone support   seats=50 size=1m {}
    apf_zone taxes     seats=50 size=1m {}
    apf_zone wishlists seats=50 size=1m {}

    map $resource_namespace/$service $service_zone {
        default         off;
        shop/accounts   accounts;
        shop/addresses  addresses;
        shop/adverts    adverts;
        shop/audit      audit;
        shop/baskets    baskets;
        shop/billing    billing;
        shop/catalog    catalog;
        shop/checkout   checkout;
        shop/comments   comments;
        shop/coupons    coupons;
        shop/couriers   couriers;
        shop/currency   currency;
        shop/delivery   delivery;
        shop/email      email;
        shop/exports    exports;
        shop/feeds      feeds;
        shop/fraud      fraud;
        shop/gifts      gifts;
        shop/images     images;
        shop/inventory  inventory;
        shop/invoices   invoices;
        shop/ledger     ledger;
        shop/loyalty    loyalty;
        shop/messages   messages;
        shop/orders     orders;
        shop/payments   payments;
        shop/prices     prices;
        shop/profiles   profiles;
        shop/ratings    ratings;
        shop/refunds    refunds;
        shop/reports    reports;
        shop/returns    returns;
        shop/reviews    reviews;
        shop/search     search;
        shop/sessions   sessions;
        shop/stores     stores;
        shop/suppliers  suppliers;
        shop/support    support;
        shop/taxes      taxes;
        shop/wishlists  wishlists;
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
