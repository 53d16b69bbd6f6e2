# verb=, api_group=, resource=, namespace= and flow=namespace.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(http => <<~'END');
    apf_zone z seats=1 {
        apf_flowschema all      level=catch-all verb=update resource=leases
            api_group=coordination.k8s.io namespace=kube-system;
        apf_flowschema watches  level=catch-all verb=watch;
        apf_flowschema removals level=catch-all verb=deletecollection,patch;
        apf_flowschema apps     level=catch-all api_group=apps;
        apf_flowschema custom   level=catch-all api_group=~.*\.example\.com;
        apf_flowschema logs     level=catch-all resource=pods/log;
        apf_flowschema lists    level=catch-all resource=pods verb=list;
        apf_flowschema pods     level=catch-all resource=pods;
        apf_flowschema teams    level=catch-all namespace=team-* flow=namespace;
        apf_flowschema secrets  level=catch-all resource=secrets flow=namespace;

        apf_priority_level catch-all queue_length=1;
    }

    apf z;
    add_header X-Schema $apf_flowschema;
    add_header X-Flow $apf_flow;
    END

my $CORE   = '/api/v1/namespaces';
my $LEASES = '/apis/coordination.k8s.io/v1/namespaces';

$backend->serve;

for (split /\n/, <<~"END") {
    all       PUT    $LEASES/kube-system/leases/a
    catch-all GET    $LEASES/kube-system/leases/a
    catch-all PUT    $LEASES/default/leases/a
    catch-all PUT    $LEASES/kube-system/others/a
    catch-all PUT    $CORE/kube-system/leases/a
    watches   GET    /api/v1/nodes?watch=true
    watches   GET    /api/v1/watch/nodes
    catch-all GET    /api/v1/nodes?watch=false
    removals  DELETE /api/v1/nodes
    removals  PATCH  /api/v1/nodes/a
    catch-all DELETE /api/v1/nodes/a
    apps      GET    /apis/apps/v1/deployments
    catch-all GET    /apis/apps/v1
    custom    GET    /apis/shop.example.com/v1/orders
    logs      GET    $CORE/a/pods/b/log
    lists     GET    $CORE/a/pods
    lists     GET    /api/v1/pods
    pods      GET    $CORE/a/pods/b
    catch-all GET    $CORE/a/pods/b/status
    catch-all GET    /pods
    teams     GET    $CORE/team-a/services
    teams     GET    $CORE/team-a
    catch-all GET    $CORE/steam-a/services
    END
    my ($schema, $method, $target) = split;

    is $nginx->request($target, method => $method)->header('X-Schema'), $schema,
        "$method $target";
}

subtest 'flow=namespace gives each namespace a queue' => sub {
    is $nginx->request("$CORE/team-a/services")->header('X-Flow'), 'team-a',
        'the flow is named for it';

    $backend->hold;

    my $held    = $nginx->running('/held');
    my @waiting = map { $nginx->queued($_) } "$CORE/team-a/services",
        "$CORE/team-b/services", '/api/v1/secrets';

    is $nginx->request($_, from => '127.0.0.2')->status, 429,
        "another client shares the full queue of $_"
        for "$CORE/team-a/events", '/api/v1/secrets';

    $backend->serve;
    is $_->status, 200, 'a waiter is served' for @waiting;
};

done_testing;
