# The $apf_* variables of a request that does not wait.

use v5.36;
use lib 't/lib';
use APF::Blocks 'no_plan';

run_tests();

__DATA__

=== an anonymous request is its address's flow in the catch-all
--- http_config
    apf_zone api seats=1 {}
--- config
    location /t {
        apf api;
        add_header X-Outcome "$apf_status [$apf_reason] $apf_seats $apf_wait_time";
        add_header X-Class "$apf_flowschema $apf_priority_level $apf_flow";
        add_header X-User $apf_user;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Outcome: PASSED [] 1 0.000
X-Class: catch-all catch-all 127.0.0.1
X-User: system:anonymous



=== a user's name shows in clear
--- http_config
    apf_zone api seats=1 {}
--- config
    location /t {
        apf api;
        apf_user alice;
        add_header X-Who "$apf_user $apf_flow";
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Who: alice alice



=== a flow made from variables shows only as a digest
--- http_config
    apf_zone api seats=1 {
        apf_flowschema keyed level=catch-all flow=$http_x_key;
    }
--- config
    location /t {
        apf api;
        add_header X-Flow $apf_flow;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- more_headers
X-Key: top-secret
--- response_headers_like
X-Flow: (?!.*secret)\S{8,}



=== an exempt request says so
--- http_config
    apf_zone api seats=1 { apf_flowschema free level=exempt; }
--- config
    location /t {
        apf api;
        add_header X-Outcome "$apf_status $apf_flowschema $apf_priority_level";
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Outcome: EXEMPT free exempt



=== a variable read before admission is not stale after it
--- http_config
    apf_zone api seats=1 {}
--- config
    location /t {
        set $early "[$apf_status$apf_flowschema]";
        apf api;
        add_header X-Seen "$early $apf_status $apf_flowschema";
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_headers
X-Seen: [] PASSED catch-all



=== the backend can be told the level
--- http_config
    apf_zone api seats=1 {}
--- backend
    location /t { return 200 "$http_x_level\n"; }
--- config
    location /t {
        apf api;
        proxy_set_header X-Level $apf_priority_level;
        proxy_pass http://$TEST_NGINX_BACKEND;
    }
--- response_body
catch-all
