package Bench::Cases;

# The configurations and requests whose cost is counted. A case has:
#
#     http, location  configuration
#     client          options of APF::Nginx's client()
#     request         from a number to a target and options of request()
#     schemas         those that must get the requests, in sorted order
#     occupants       how many requests must be in nginx for it to refuse

use v5.36;

use Exporter qw(import);

use Bench::Setup qw(schemas tenant_zone);

our @EXPORT_OK = qw(case);

my $TENANTS = 1000;

my $NODE    = [ 'system:node:worker-%d', 'system:nodes' ];
my $PERSON  = [ 'person-%d',             'developers' ];
my $ACCOUNT = [
    'system:serviceaccount:shop:app-%d',
    'system:serviceaccounts,system:serviceaccounts:shop'
];
my $MANAGER   = ['system:kube-controller-manager'];
my $SCHEDULER = ['system:kube-scheduler'];
my $LEASES    = '/apis/coordination.k8s.io/v1/namespaces';

my @KUBERNETES_CALLS = (
    [ $NODE,      '/api/v1/nodes/worker-7' ],
    [ $NODE,      '/api/v1/namespaces/shop/secrets/registry' ],
    [ $SCHEDULER, "$LEASES/kube-system/leases/kube-scheduler?timeout=5s" ],
    [ $MANAGER,   '/apis/apps/v1/namespaces/shop/replicasets/web-5d9c/status' ],
    [ $ACCOUNT,   '/api/v1/namespaces/shop/configmaps/settings' ],
    [ $ACCOUNT,   '/api/v1/namespaces/shop/pods?labelSelector=app%3Dweb' ],
    [ $PERSON,    '/apis/apps/v1/namespaces/shop/deployments?limit=500' ],
    [ $PERSON,    '/apis/batch/v1/namespaces/shop/jobs/report' ],
);

sub _tenant_request ($number) {
    return '/v1/orders/7',
        headers => [
        'X-Tenant' => 'tenant' . $number % $TENANTS,
        'Accept'   => '*/*'
        ];
}

sub _kubernetes_request ($number) {
    my ($caller, $target) =
        $KUBERNETES_CALLS[ $number % @KUBERNETES_CALLS ]->@*;
    my ($user, $groups) = @$caller;

    return $target,
        headers => [
        'X-Tenant' => $user =~ s/%d/$number % $TENANTS/er,
        'X-Groups' => $groups // 'control-plane',
        ];
}

sub _limit_conn ($each) {
    return (
        http => 'limit_conn_zone $http_x_tenant zone=each:1m;'
            . 'limit_conn_zone $server_port zone=all:1m; limit_conn_status 429;',
        location => "limit_conn each $each; limit_conn all 8;",
    );
}

# No request matches the schemas, so that all of them must be ruled out.
sub _behind ($schemas) {
    return (
        http => "apf_zone api seats=8 { $schemas apf_flowschema tenants"
            . ' level=catch-all precedence=9000 flow=user; }',
        location => 'apf api; apf_user $http_x_tenant;',
        schemas  => ['tenants'],
    );
}

# Cases with more configuration than another.
sub _adding ($http, $location, %case) {
    return {
        %case,
        http     => $case{http} . $http,
        location => $case{location} . $location
    };
}

my %ONE_SCHEMA =
    (http => tenant_zone(8), location => 'apf api;', schemas => ['tenants']);

my %KUBERNETES  = (request => \&_kubernetes_request);
my %HTTP2       = (client  => { h2   => 1 });
my %CERTIFICATE = (client  => { cert => '/O=developers/O=staff/CN=alice' });
my %ONE_TENANT  = (request => sub ($) { _tenant_request(0) });

my %CONN_REFUSAL = (_limit_conn(1), %ONE_TENANT, occupants => 1);
my %REFUSAL      = (
    %ONE_SCHEMA, %ONE_TENANT,
    http      => tenant_zone(1, 'queue_length=1 max_wait=10m'),
    occupants => 2,
);

my %CASES = (
    'plain'             => {},
    'plain-kubernetes'  => \%KUBERNETES,
    'plain-http2'       => \%HTTP2,
    'plain-certificate' => \%CERTIFICATE,

    'limit-conn' => { _limit_conn(4) },
    'limit-both' => _adding(
        'limit_req_zone $http_x_tenant zone=rate:1m rate=100000r/s;',
        'limit_req zone=rate burst=1000 nodelay;',
        _limit_conn(4)
    ),

    'one-schema' => \%ONE_SCHEMA,
    'http2'      => { %ONE_SCHEMA, %HTTP2 },
    'empty-zone' => {
        http     => 'apf_zone api seats=8 {}',
        location => 'apf api;',
        schemas  => ['catch-all'],
    },
    '500-schemas' =>
        { _behind(schemas(500, 'path=/service%d/*', 'user=user%d')) },
    '1-regex'    => { _behind(schemas(1,  'path=~/v\d+/reports%d/\w+')) },
    '50-regexes' => { _behind(schemas(50, 'path=~/v\d+/reports%d/\w+')) },

    'certificate' => {
        %CERTIFICATE,
        http => 'apf_zone api seats=8 {'
            . ' apf_flowschema staff level=catch-all group=staff; }',
        location => 'apf api;',
        schemas  => ['staff'],
    },
    'kubernetes' => {
        %KUBERNETES,
        http => 'apf_zone api seats=600 {'
            . ' apf_manifests {{project}}/conf/kubernetes.yaml; }',
        location =>
            'apf api; apf_user $http_x_tenant; apf_groups $http_x_groups;',
        schemas => [
            qw(global-default kube-controller-manager service-accounts),
            qw(system-leader-election system-node-high system-nodes),
        ],
    },

    'limit-conn-refusal' =>
        _adding(q{}, 'limit_conn_log_level warn;', %CONN_REFUSAL),
    'limit-conn-logged-refusal' => \%CONN_REFUSAL,
    'refusal'                   => \%REFUSAL,
    'logged-refusal' => _adding(q{}, 'apf_log_level error;', %REFUSAL),
);

sub case ($name) {
    return {
        http      => q{},
        location  => q{},
        client    => {},
        request   => \&_tenant_request,
        occupants => 0,
        $CASES{$name}->%*,
    };
}

1;
