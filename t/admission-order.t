# Only a request that nginx allows takes a seat or a place.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(
    http   => 'apf_zone api seats=1 { apf_priority_level catch-all reject; }',
    files  => { passwords => "alice:{PLAIN}secret\n" },
    server => <<~'END');
        apf api;
        auth_basic_user_file passwords;

        location /answered { return 204; }
        location /denied   { deny all; proxy_pass http://backend; }
        location /all      { auth_basic a; proxy_pass http://backend; }
        location /any      { satisfy any; deny all; auth_basic a; proxy_pass http://backend; }
        END

my @ALICE = (headers => { Authorization => 'Basic YWxpY2U6c2VjcmV0' });

sub verdicts () {
    return [ map { $nginx->request($_)->status }
            qw(/answered /denied /all /any) ];
}

$backend->serve;
is_deeply verdicts(), [ 204, 403, 401, 401 ], 'a free seat grants no access';
is $nginx->request($_, @ALICE)->wait_for_end->status, 200, "a password opens $_"
    for qw(/all /any);

$backend->hold;
$nginx->running('/holder');
is_deeply verdicts(), [ 204, 403, 401, 401 ], 'a full zone changes no verdict';
is $nginx->request($_, @ALICE)->status, 429, "and still limits $_"
    for qw(/all /any);

done_testing;
