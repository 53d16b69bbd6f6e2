# apf_admin's "explain", against what real requests get.

use v5.36;
use lib 't/lib';
use APF::Test;

use URI::Escape qw(uri_escape);

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone z seats=100 kubernetes=on {
            apf_priority_level main shares=95;
            apf_flowschema beta level=main if=$http_x_beta flow=k-${http_x_key}!;
            apf_flowschema shop level=main host=shop.test method=POST flow=user;
            apf_flowschema pods level=main resource=pods flow=namespace;
            apf_flowschema staff level=main group=staff flow=none;
        }
        apf z; apf_user $http_x_user; apf_groups $http_x_group;
        apf_seats $http_x_seats;
        END
    server => 'location /apf/ { apf_admin z; } location /all { apf_admin; }',
);

$backend->serve;

sub ask (%question) {
    my $query = join q{&},
        map { uri_escape($_) . q{=} . uri_escape($question{$_}) }
        keys %question;

    return decode_json($nginx->request("/apf/explain?$query")->body);
}

sub agrees ($schema, %question) {
    my %headers = map { s/^(?:\$?http_x_)?/X-/r => $question{$_} }
        grep { /user|group|seats|http_/ } keys %question;
    my $answer = ask(%question);

    $nginx->request(
        $question{path},
        method  => uc($question{method} // 'GET'),
        host    => $question{host},
        from    => $question{address},
        headers => \%headers
    )->body;

    my $real = $nginx->logged($question{path});

    is $answer->{schema}, $schema, "$question{path} is in $schema";
    is_deeply [ $answer->@{qw(level flow seats)} ],
        [ $real->@{qw(apf_priority_level apf_flow apf_seats)} ],
        'with the level, flow and seats of a real request';

    return $answer;
}

agrees('probes',    path => '/healthz',    address => '127.0.0.1');
agrees('catch-all', path => '/healthz?a',  address => '127.0.0.9');
agrees('catch-all', path => '/a/../livez', user    => 'bob');
agrees('exempt',    path => '/root', user => 'r', group => 'a, system:masters');
agrees('shop',  path => '/buy', method    => 'post', host => 'Shop.Test.:8080');
agrees('pods',  path => '/api/v1/namespaces/n/%70ods');
agrees('staff', path => '/wide', group => 'staff', seats => 7);
is agrees('staff', path => '/wider', group => 'staff', seats => 900)->{seats},
    95, 'no request is wider than its level';

my $keyed = agrees(
    'beta',
    path           => '/keyed',
    '$http_x_beta' => 1,
    http_x_key     => 'SECRET'
);

like $keyed->{flow}, qr/^[0-9a-f]{16}$/, q{a variable's flow is a digest};

subtest 'a learned width' => sub {
    $backend->serve(sub ($exchange) {
        $exchange->respond(body => 'x' x 5e6);
    });
    $nginx->request('/api/v1/pods')->body;
    $nginx->logged('/api/v1/pods');
    $backend->serve;

    cmp_ok agrees('pods', path => '/api/v1/pods?a')->{seats}, '>', 1,
        'is explained too';
};

subtest 'earlier schemas' => sub {
    my $answer = decode_json(
        $nginx->request('/all/z/explain?path=/x&group=a&group=staff&user=',
            headers => { 'X-Beta' => 1 })->body
    );
    my %why = map { $_->@{qw(schema reason)} } $answer->{skipped}->@*;

    is_deeply [ map { $_->{schema} } $answer->{skipped}->@* ],
        [qw(exempt probes beta shop pods)], 'are listed in order';
    is $why{beta}, '"if=$http_x_beta" is empty or 0',
        q{and the operator's own variables play no part};
};

my $hostile = qq{<b>"a",'b'\n\\&};

is ask(path => q{/}, user => $hostile)->{flow}, $hostile, 'a user stays text';

my %mistakes = (
    q{}                      => qr/"path" is required/,
    'path=x'                 => qr/must start with "\/"/,
    'path=/..'               => qr/would answer it with 400/,
    'path=/&usr=a'           => qr/unknown parameter "usr"/,
    'path=/&$other=a'        => qr/unknown parameter "\$other"/,
    'path=/&path=/'          => qr/"path" is given twice/,
    'path=/&http_x_key=S3%'  => qr/^parameter "http_x_key" has a stray "%"/,
    'path=/&method=G+T'      => qr/invalid method "G T"/,
    'path=/&host=http://a'   => qr/invalid host/,
    'path=/&address=1.2.3.x' => qr/invalid address/,
);

for my $query (sort keys %mistakes) {
    my $response = $nginx->request("/apf/explain?$query");

    is $response->status, 400, "\"$query\" is refused";
    like decode_json($response->body)->{message}, $mistakes{$query},
        'with its cause';
}

done_testing;
