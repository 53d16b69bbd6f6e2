# Which requests share a flow, seen by their sharing a queue of one place.

use v5.36;
use lib 't/lib';
use APF::Test;

sub shares_a_flow ($flow, $one, $other) {
    my ($nginx) = start(http => <<~"END");
        apf_zone api seats=1 {
            apf_priority_level catch-all queue_length=1;
            apf_flowschema all level=catch-all $flow;
        }
        apf api;
        apf_user \$arg_user;
        set_real_ip_from 127.0.0.0/8;
        END

    $nginx->running('/holder');
    $nginx->queued(@$one);

    my $response = $nginx->request(@$other);

    wait_until('a verdict',
        sub { $response->is_over || $nginx->queued_count == 2 });

    return $response->is_over && $response->status == 429;
}

sub same ($why, @case) {
    return ok shares_a_flow(@case), "one flow: $why";
}

sub apart ($why, @case) {
    return ok !shares_a_flow(@case), "two flows: $why";
}

sub behind_proxy ($address) {
    return [ '/', headers => { 'X-Real-IP' => $address } ];
}

my @FAR = (from => '127.0.0.2');

same 'one address', q{}, ['/a'], ['/b'];
apart 'two addresses', q{}, ['/'], [ '/', @FAR ];
same 'a user at two addresses', q{}, ['/?user=a'], [ '/?user=a', @FAR ];
apart 'two users at one address',     q{}, ['/?user=a'], ['/?user=b'];
apart 'a user named like an address', q{}, ['/'],        ['/?user=127.0.0.1'];

same 'one IPv6 /64', q{}, map { behind_proxy("2001:db8::$_") } 1, 2;
apart 'two of them', q{}, map { behind_proxy("2001:db8:0:${_}::1") } 1, 2;
apart 'IPv4 addresses mapped into IPv6', q{},
    map { behind_proxy("::ffff:192.0.2.$_") } 1, 2;

same 'all who are anonymous', 'flow=user', ['/'], [ '/', @FAR ];
apart 'two users', 'flow=user', ['/?user=a'], ['/?user=b'];
same 'everyone', 'flow=none', ['/?user=a'], [ '/?user=b', @FAR ];

same 'one value', 'flow=$arg_key', ['/?key=a'], [ '/?key=a', @FAR ];
apart 'two values', 'flow=$arg_key', ['/?key=a'], ['/?key=b'];
same 'the empty value', 'flow=$arg_key', ['/'], [ '/?key=', @FAR ];

done_testing;
