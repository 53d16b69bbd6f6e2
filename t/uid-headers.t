# The two headers that name the schema and the level of a reply.

use v5.36;
use lib 't/lib';
use APF::Test;

my @NAMES = map { "X-Kubernetes-PF-$_-UID" } qw(FlowSchema PriorityLevel);
my $UUID  = qr/[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}/;

my %options = (
    http => <<~'END',
        apf_zone api seats=1 {
            apf_priority_level catch-all reject;
            apf_flowschema other level=catch-all path=/other;
        }
        END
    server => <<~'END',
        apf api;
        location /static { root {{dir}}; }
        location /off    { apf off; proxy_pass http://backend; }
        END
    files => { static => 'text' },
);

my ($nginx, $backend) = start(%options);

sub uids ($response) {
    return [ map { $response->header($_) } @NAMES ];
}

sub uids_of ($target, @reply) {
    my ($exchange, $response) = $nginx->running($target);

    $exchange->respond(@reply);

    return uids($response->wait_for_end);
}

my $usual  = uids_of('/');
my $other  = uids_of('/other');
my $forged = [ map { ($_ => 'theirs', lc $_ => 'again') } @NAMES ];

like $_, qr/\A$UUID\z/, 'a UID is a UUID' for @$usual;
isnt $usual->[0], $usual->[1], 'a schema and a level of one name differ';
isnt $other->[0], $usual->[0], 'another schema has another UID';
is $other->[1],   $usual->[1], 'its level has the same';

is_deeply uids_of('/', headers => $forged), $usual,
    "they replace the backend's";
is_deeply uids_of('/', status => 503), $usual, 'an error has them';
is_deeply uids($nginx->request($_)->wait_for_end), $usual, "$_ has them"
    for '/static', '/static-missing';
is_deeply uids_of('/off', headers => { map { $_ => 'theirs' } @NAMES }),
    [qw(theirs theirs)], "under \"apf off\" the backend's pass";

like "@{ uids_of('/healthz') }", qr/\A$UUID $UUID\z/,
    'an exempt reply has them';

$nginx->running('/holder');
is_deeply uids($nginx->request('/', h2 => $_)), $usual, 'a refusal has them'
    for 0, 1;

($nginx, $backend) = start(%options);
is_deeply uids_of('/'), $usual, 'another nginx gives the same';

done_testing;
