# A flow that has gone leaves nothing behind, however many there were.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;
use APF::Usage qw(heap_kb shared_kb);

use List::Util qw(sum0);

my $FLOWS   = $ENV{SOAK} ? 1_000_000 : 5000;
my $SECONDS = $ENV{SOAK} ? 10        : 1;

my ($nginx) = start(
    workers => 2,
    http    => <<~'END',
        apf_zone api seats=2 {
            apf_flowschema each level=catch-all flow=$request_id;
        }
        upstream quick { server {{address:quick}}; keepalive 8; }
        server { listen {{address:quick}}; access_log off; return 204; }
        END
    server => <<~'END');
        apf api;

        location /flood {
            access_log off;
            error_log error.log notice;
            proxy_pass http://quick;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
        }
        END

# Many more clients than seats, so that each flow waits and runs up a debt.
sub flood ($seconds) {
    my ($ok, $output) = run(
        qw(wrk -t1 -c64 --timeout 60s),
        "-d${seconds}s",
        'http://' . $nginx->address . '/flood'
    );

    BAIL_OUT $output if !$ok || $output =~ /Non-2xx|Socket errors/;

    return ($output =~ /(\d+) requests in/)[0];
}

sub usage_kb () {
    return {
        zone => sum0(map { shared_kb($_, 'Rss') } $nginx->workers),
        heap => sum0(map { heap_kb($_) } $nginx->workers),
    };
}

flood(1);

my $early = usage_kb();
my $flows = 0;

$flows += flood($SECONDS) while $flows < $FLOWS;

my $late = usage_kb();

note "$flows flows: $_ from $early->{$_} to $late->{$_} kB" for qw(zone heap);
cmp_ok $late->{zone}, '<=', $early->{zone} + 256, 'the zone does not grow';

# What malloc() keeps varies by some hundreds of kilobytes.
cmp_ok $late->{heap}, '<=', $early->{heap} + 2048, 'nor do the workers';
seats_are_free($nginx, 2, 'every seat is back');

done_testing;
