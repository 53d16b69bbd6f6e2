# Where apf_metrics and apf_admin answer, and to what.

use v5.36;
use lib 't/lib';
use APF::Test;

my $DUMP = 'debug/api_priority_and_fairness/dump_priority_levels';

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=1 { apf_priority_level catch-all reject; }
        apf_zone web:1 seats=1 { apf_priority_level webs exempt;
                                 apf_flowschema all level=webs; }
        apf api;
        END
    server => <<~'END',
        location = /metrics { apf_metrics; }
        location /slash/    { apf_admin api; }
        location /bare      { apf_admin api; }
        location /all/      { apf_admin; }
        location /own/      { apf api; apf_admin api; }
        location /debug/api_priority_and_fairness/ { apf_admin api; }
        location = /one/dump_queues { apf_admin api; }
        location = /explain         { apf_admin web:1; }
        location /blocks/ {
            apf_admin api;
            if ($arg_if) { add_header X-If 1; }
            limit_except POST { allow all; }
            location /blocks/nested { proxy_pass http://backend; }
        }
        location /if/ { apf_admin api; if ($arg_if) { add_header X-If 1; } }
        END
);

sub status_of ($target, %options) {
    return $nginx->request($target, %options)->status;
}

$nginx->running('/holder');
is status_of('/over'),    429, 'the zone is full';
is status_of('/metrics'), 200, 'yet metrics answer';

for my $prefix (qw(slash bare all/api own blocks if)) {
    like $nginx->request("/$prefix/$DUMP?if=1")->body, qr/^catch-all, /m,
        "and so does a dump under /$prefix";
}

is status_of('/blocks/nested'), 429, 'a nested location stays in the zone';

like $nginx->request("/$DUMP")->body, qr/^catch-all, /m,
    q{the dumps answer at Kubernetes' own path};
like $nginx->request("/all/web:1/$DUMP")->body, qr/^webs, /m,
    'each zone is under its name';
is_deeply [ map { $_->{name} }
        decode_json($nginx->request('/all/status.json')->body)->{zones}->@* ],
    [qw(api web:1)], 'and the root shows them all';

like $nginx->request('/one/dump_queues')->body, qr/^PriorityLevelName, Index/,
    'an exact location serves the dump that it names';
like $nginx->request('/explain?path=/')->body, qr/"level":"webs"/, 'or explain';
like $nginx->request('/all/dump_queues')->body,
    qr{which zone.*/all/ZONE/dump_queues}, 'a page that needs a zone says so';

is status_of($_), 404, "nothing is at $_"
    for "/all/none/$DUMP", "/bare$DUMP", "/slash/$DUMP/x", "/slash/${DUMP}x";

is $nginx->request('/bare?a=1')->header('Location'), './bare/?a=1',
    'a root gains its slash';
is $nginx->request('/all/web:1')->header('Location'), './web%3A1/',
    q{and so does a zone's};
like $nginx->request('/slash')->header('Location'), qr{/slash/$},
    'and a prefix that has one';

for my $target ('/metrics', "/slash/$DUMP") {
    my $head = $nginx->request($target, method => 'HEAD');

    is $head->status, 200, "HEAD $target";
    like $head->header('Content-Type'), qr{^text/plain;}, 'is plain text';
    is $head->header('X-Content-Type-Options'), 'nosniff', 'and only that';

    for my $method (qw(POST PUT PATCH DELETE)) {
        my $response = $nginx->request($target, method => $method, body => 'x');

        is $response->status . q{ } . $response->header('Allow'),
            '405 GET, HEAD', "$method is refused";
    }
}

my %errors = (
    'location /a { apf_admin none; }'         => qr/unknown apf zone "none"/,
    'location = /a { apf_admin; }'            => qr/needs a prefix location/,
    'location = /apis { apf_admin; }'         => qr/needs a prefix location/,
    'location = /explain/ { apf_admin; }'     => qr/needs a prefix location/,
    'location = /explain { apf_admin; }'      => qr/needs the name of a zone/,
    'location ~ ^/a { apf_admin; }'           => qr/needs a prefix location/,
    'location @a { apf_admin; }'              => qr/needs a prefix location/,
    'location /a { apf_admin; apf_admin; }'   => qr/is duplicate/,
    'location /a { apf_admin; apf_metrics; }' => qr/a location of its own/,
    'apf_metrics;'                            => qr/is not allowed here/,
);

for my $server (sort keys %errors) {
    like + (check_config(server => $server))[1], $errors{$server},
        "nginx -t refuses $server";
}

my ($empty) = start(server => 'location = /metrics { apf_metrics; }');

is $empty->request('/metrics')->status, 200, 'metrics need no zone';

my ($root) = start(
    http   => 'apf_zone api seats=1 {} gzip on; gzip_types text/plain;',
    server => 'location / { apf_admin api; }'
);

like $root->request("/$DUMP", h2 => 1)->body, qr/^catch-all, /m,
    'the prefix may be the root, and the protocol HTTP/2';
is $root->request("/$DUMP", headers => { 'Accept-Encoding' => 'gzip' })
    ->header('Content-Encoding'), 'gzip', 'gzip_types applies';

done_testing;
