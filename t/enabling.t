# Where "apf" applies, and which zone it names.

use v5.36;
use lib 't/lib';
use APF::Blocks 'no_plan';

run_tests();

__DATA__

=== loaded but unconfigured, the module does nothing
--- config
    location /t {
        add_header X-Status "[$apf_status]";
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Status: []
!X-Kubernetes-PF-FlowSchema-UID
--- response_body
backend /t



=== an empty zone admits a request
--- http_config
    apf_zone api seats=1 {}
--- config
    location /t {
        apf api;
        add_header X-Status $apf_status;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Status: PASSED
--- response_body
backend /t



=== "apf" is inherited, also by "if" and "limit_except", until it is "off"
--- http_config
    apf_zone api seats=1 {}
--- config
    apf api;
    add_header X-Status "[$apf_status]" always;
    location /plain { }
    location /if    { if ($uri) { set $seen 1; } }
    location /limit { limit_except POST { allow all; } }
    location /off   { apf off; }
--- request eval
[ map { "GET /$_" } qw(plain if limit off) ]
--- error_code eval
[ (404) x 4 ]
--- response_headers eval
[ ('X-Status: [PASSED]') x 3, 'X-Status: []' ]
--- log_level: crit



=== names may be used before they are defined
--- http_config
    apf api;
    apf_zone api seats=10 {
        apf_flowschema everything level=late;
        apf_priority_level late;
    }
--- config
    location /t {
        add_header X-Level $apf_priority_level;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Level: late



=== "include" works inside a zone
--- user_files
>>> policy.conf
apf_priority_level included;
apf_flowschema everything level=included;
--- http_config
    apf_zone api seats=10 { include ../html/*.conf; }
--- config
    location /t {
        apf api;
        add_header X-Level $apf_priority_level;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Level: included



=== a variable chooses the zone, and an empty one means off
--- http_config
    apf_zone one seats=1 { apf_flowschema in-one level=catch-all; }
    apf_zone two seats=1 { apf_flowschema in-two level=catch-all; }
--- config
    location /t {
        apf $arg_zone;
        add_header X-Schema "[$apf_flowschema]";
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- request eval
[ 'GET /t?zone=one', 'GET /t?zone=two', 'GET /t' ]
--- response_headers eval
[ 'X-Schema: [in-one]', 'X-Schema: [in-two]', 'X-Schema: []' ]



=== a variable that names no zone is logged, and lets nothing through
--- http_config
    apf_zone one seats=1 {}
--- config
    location /t {
        apf $arg_zone;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- request
GET /t?zone=missing
--- error_code: 500
--- error_log eval
qr/\[error\].*"missing"/



=== a subrequest takes no seat of its own
--- http_config
    apf_zone api seats=1 { apf_priority_level catch-all reject; }
--- user_files
>>> t
<!--# include virtual="/a" --><!--# include virtual="/b" -->
--- config
    apf api;
    location = /t    { ssi on; ssi_types *; mirror /a; }
    location ~ ^/[ab] { proxy_pass http://$TEST_NGINX_BACKEND; }
--- response_body eval
"backend /a\nbackend /b\n\n"
