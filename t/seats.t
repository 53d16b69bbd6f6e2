# apf_seats, and requests that take several.

use v5.36;
use lib 't/lib';
use APF::Test;

subtest 'what apf_seats may say' => sub {
    my ($nginx, $backend) = start(
        http   => 'apf_zone z seats=10 {} apf z; apf_seats 3;',
        server => <<~'END');
        location /auto     { apf_seats auto;   proxy_pass http://backend; }
        location /variable { apf_seats $arg_n; proxy_pass http://backend; }
        location /many     { apf_seats 500;    proxy_pass http://backend; }
        END

    my %seats = (
        '/number'       => 3,
        '/auto'         => 1,
        '/many'         => 10,
        '/variable?n=4' => 4,
        (map { ("/variable?n=$_" => 1) } q{}, qw(0 -2 2.5 4x auto)),
        (map { ("/variable?n=$_" => 10) } 11, 2**32, 2**32 + 2, '9' x 40),
    );

    $backend->serve;

    for my $target (sort keys %seats) {
        $nginx->request($target)->wait_for_end;
        is $nginx->logged($target)->{apf_seats}, $seats{$target}, $target;
    }
};

subtest 'a constant that is no number of seats' => sub {
    for my $value (qw(0 -1 lots 1.5)) {
        my ($ok, $output) = check_config(http => "apf_seats $value;");

        like $ok ? q{} : $output, qr/"\Q$value\E"/, "$value is refused by name";
    }
};

subtest 'a wide request gathers its seats' => sub {
    my ($nginx, $backend) =
        start(http => 'apf_zone z seats=4 {} apf z; apf_seats $arg_n;');

    my @narrow = map { scalar $nginx->running("/narrow/$_") } 1 .. 4;

    $nginx->queued('/wide?n=3', from => '127.0.0.2');

    for my $i (0, 1) {
        $narrow[$i]->respond;
        $nginx->logged('/narrow/' . ($i + 1));
        $nginx->queued("/late/$i", from => "127.0.0.1$i");
    }

    $narrow[2]->respond;

    my $wide = $backend->take;

    is $wide->target, '/wide?n=3', 'narrow ones do not take them meanwhile';
    is scalar $backend->held, 2,   'it holds three of the four';
    $wide->respond;
    is scalar $backend->wait_for_held(3), 3, 'and gives them back';
};

subtest 'a request wider than its level' => sub {
    my ($nginx, $backend) = start(http => <<~'END');
        apf_zone z seats=10 {
            apf_priority_level small     shares=30;
            apf_priority_level catch-all shares=70 lendable=100%;
            apf_flowschema small level=small;
        }
        apf z;
        apf_seats 8;
        END

    $nginx->running("/$_") for 1 .. 3;
    $nginx->queued('/4');
    $backend->serve;
    is $nginx->logged("/$_")->{apf_seats}, 3, 'takes the nominal seats'
        for 1, 4;
};

done_testing;
