# Requests that are made to stall the classifier, or to pass for exempt.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        large_client_header_buffers 4 64k;
        apf_zone api seats=1 {
            apf_priority_level catch-all reject;
            apf_flowschema public  level=exempt path=/public/*;
            apf_flowschema pattern level=exempt path=~/(a+)+/(b|c);
            apf_flowschema members level=exempt group=members,~(x+x+)+[yz];
        }
        apf api;
        END
    server => 'apf_user $http_user; apf_groups $http_groups;'
);

$nginx->running('/holder');

# The zone is full, so only an exempt request is served.
sub is_let_through ($target, %options) {
    my $count    = $backend->count;
    my $response = $nginx->request($target, %options);

    wait_until('a verdict',
        sub { $response->is_over || $backend->count > $count });

    return !$response->is_over && !!$backend->take->respond;
}

for my $via (qw(plain h2)) {
    subtest "spellings of an exempt path, $via" => sub {
        ok is_let_through($_, $via => 1), "$_ is exempt"
            for qw(/healthz /public/a /aaa/b);

        ok !is_let_through($_, $via => 1), "$_ is not" for qw(
            /healthz/ /healthz/../admin /admin/../healthz /./healthz //healthz
            /healthz?x /healthz%3Fx /healthz;x /healthz%00 /healthz%0A /HEALTHZ
            /%68ealthz /healthzx /public/../admin /public/%2e%2e/admin
            /public/..%2fadmin /public%2f..%2fadmin /public/..\admin
            /public/..%5cadmin /public/..;/admin /public/.. /admin/../public/a
            /admin/%2E%2E/public/a /admin?/public/a /aaa/b%0A /x/aaa/b
        );

        ok !is_let_through('/healthz', $via => 1, @$_), "nor a probe with @$_"
            for [ method => 'DELETE' ], [ method => 'GET', body => 'x' ];
    };
}

subtest 'a pattern that backtracks' => sub {
    my $client = $nginx->client;
    my @responses =
        map { $client->request('/' . 'a' x $_ . '/d/b') } (60, 6000) x 100;

    is scalar(grep { $_->status == 429 } @responses), 200,
        'is given up on, and exempts nothing';
};

subtest 'huge lists of groups' => sub {
    my $many = join q{,}, 1 .. 12_000;

    my $as = sub ($groups) {
        is_let_through('/', headers => { User => 'u', Groups => $groups });
    };

    ok $as->("$many,members"),                      'the last of 12,000 counts';
    ok !$as->($many),                               'the others do not';
    ok !$as->(q{,} x 60_000),                       'nor empty ones';
    ok !$as->('members' x 8000),                    'nor a long one';
    ok !$as->(join q{,}, ('x' x 50 . '-y') x 1000), 'nor many that backtrack';
};

done_testing;
