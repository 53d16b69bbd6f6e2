# The live page of a replica in a fleet.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Browser;
use APF::Redis;

my $redis = APF::Redis->new;
my ($nginx) = start(
    http =>
        "apf_zone api seats=6 { apf_fleet @{[ $redis->address ]} replicas=2; }",
    server => 'location / { apf_admin api; }'
);
my $browser = APF::Browser->start;

sub shows ($pattern, $name) {
    return like $browser->settle('.fleet', $pattern), $pattern, $name;
}

$browser->visit('http://' . $nginx->address . q{/});
shows(qr/no lease.* share of 3\. Link: down/, 'without the server');

$redis->start;
shows(qr/leases 3 of 6 seats in a fleet of 1\. Link: up/, 'with it');

done_testing;
