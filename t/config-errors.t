# Mistakes in the structure of a configuration stop nginx.

use v5.36;
use lib 't/lib';
use APF::Blocks 'no_plan';

run_tests();

__DATA__

=== a schema names an undefined level
--- http_config
    apf_zone api seats=10 { apf_flowschema reports level=bulk; }
--- must_die
--- error_log
unknown priority level "bulk" in flow schema "reports"



=== "apf" names an undefined zone
--- config
    apf missing;
--- must_die
--- error_log
"missing"



=== a zone is defined twice
--- http_config
    apf_zone api seats=10 {}
    apf_zone api seats=10 {}
--- must_die
--- error_log
"api"



=== a level is defined twice
--- http_config
    apf_zone api seats=10 {
        apf_priority_level batch;
        apf_priority_level batch;
    }
--- must_die
--- error_log
priority level "batch", first defined in



=== a schema is defined twice
--- http_config
    apf_zone api seats=10 {
        apf_flowschema reports level=catch-all;
        apf_flowschema reports level=catch-all;
    }
--- must_die
--- error_log
flow schema "reports", first defined in



=== a zone has no seats
--- http_config
    apf_zone api max_wait=1s {}
--- must_die
--- error_log
"seats



=== a schema has no level
--- http_config
    apf_zone api seats=10 { apf_flowschema reports path=/reports; }
--- must_die
--- error_log
"level



=== there are fewer seats than levels with shares
--- http_config
    apf_zone api seats=2 {
        apf_priority_level one;
        apf_priority_level two;
    }
--- must_die
--- error_log
too few seats "2": each of the 3 priority levels with shares



=== a hand is larger than the queues
--- http_config
    apf_zone api seats=10 { apf_priority_level batch queues=8 hand_size=12; }
--- must_die
--- error_log
hand size "12" exceeds the 8 queues of priority level "batch"



=== a level stands outside a zone
--- http_config
    apf_priority_level batch;
--- must_die
--- error_log
"apf_priority_level" directive is not allowed here



=== another module's directive stands inside a zone
--- http_config
    apf_zone api seats=10 { gzip on; }
--- must_die
--- error_log
"gzip" directive is not allowed here



=== a zone stands inside a server
--- config
    apf_zone api seats=10 {}
--- must_die
--- error_log
"apf_zone" directive is not allowed here



=== "apf" is repeated
--- http_config
    apf_zone api seats=10 {}
--- config
    apf api;
    apf off;
--- must_die
--- error_log
"apf" directive is duplicate
