# nginx on its own, which reloads when its ConfigMap changes.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nginx-apf
data:
  nginx.conf: |
    load_module /usr/lib/nginx/modules/ngx_http_apf_module.so;

    pid /tmp/nginx.pid;
    error_log stderr notice;
    worker_processes 2;

    events {
        worker_connections 4096;
    }

    http {
        apf_zone orders seats=20 {
            include /etc/nginx/apf/policy*.conf;
        }

        server {
            listen 8080;

            location / {
                apf orders;
                proxy_pass http://orders:8000;
            }
        }
    }

  policy.conf: |
    apf_priority_level interactive shares=80 lendable=50%;
    apf_priority_level batch       shares=15 borrowing_limit=0%;

    apf_flowschema exports level=batch path=/orders/exports/*;
    apf_flowschema others  level=interactive;
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nginx-apf
spec:
  selector:
    matchLabels: {app: nginx-apf}
  template:
    metadata:
      labels: {app: nginx-apf}
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginx-apf:1.30
          command:
            - reload-on-change
            - /etc/nginx/apf
            - nginx
            - -c
            - /etc/nginx/apf/nginx.conf
            - -g
            - daemon off;
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            tcpSocket: {port: http}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: the kubelet never updates such a mount.
            - {name: config, mountPath: /etc/nginx/apf, readOnly: true}
            - {name: temporary, mountPath: /var/cache/nginx}
      volumes:
        - {name: config, configMap: {name: nginx-apf}}
        - {name: temporary, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: nginx-apf
spec:
  selector: {app: nginx-apf}
  ports:
    - {name: http, port: 80, targetPort: http}
