# "nginx -t" names the file, line and value of a mistake.

use v5.36;
use lib 't/lib';
use APF::Test;

# Each puts the text on the third line of a file of its own.

sub in_http ($text) {
    return http => 'include mine.conf;',
        files   => { 'mine.conf' => "\n\n$text\n" };
}

sub in_zone ($text) {
    return in_http($text),
        http => 'apf_zone api seats=10 { include mine.conf; }';
}

sub refuses ($value, %options) {
    my ($ok, $output) = check_config(%options);

    note $output;

    return like $ok ? 'accepted' : $output,
        qr{\[emerg\].*\Q$value\E.* in \S+/mine\.conf:3$}m,
        'refuses ' . $options{files}{'mine.conf'} =~ s/\n//gr;
}

sub accepts (%options) {
    my ($ok, $output) = check_config(%options);

    return unlike $output, qr/\[(?:emerg|warn)\]/,
        'accepts ' . $options{files}{'mine.conf'} =~ s/\n//gr;
}

sub value_of ($parameter) {
    return $parameter =~ s/^\w+=(?=.)//r;
}

subtest apf_zone => sub {
    refuses value_of($_), in_http("apf_zone api $_ {}")
        for qw(seats=0 seats=-1 seats=many seats=1.5 seats=4294967297);
    refuses value_of($_), in_http("apf_zone api seats=1 $_ {}")
        for qw(max_wait=soon backlog=lots size=huge size=1k kubernetes=maybe);
    refuses $_,    in_http("apf_zone api seats=1 $_ {}") for qw(colour seats);
    refuses 'off', in_http('apf_zone off seats=1 {}');
    refuses 'seats=1', in_http('apf_zone seats=1 max_wait=1s {}');

    accepts in_http('apf_zone api seats=1 max_wait=1m backlog=10 size=2m {}');
};

subtest apf_priority_level => sub {
    refuses value_of($_), in_zone("apf_priority_level batch $_;") for qw(
        shares=-1 shares=many shares=4294967297 lendable=101% lendable=half
        borrowing_limit=-5% queue_length=0 queues=0 hand_size=0 hand_size=65
        flow_seats=0 flow_seats=101% max_wait=soon rejects
    );
    refuses 'sharez', in_zone('apf_priority_level batch sharez=1;');
    refuses 'shares', in_zone('apf_priority_level batch shares=1 shares=2;');
    refuses 'queues', in_zone("apf_priority_level batch $_ queues=8;")
        for qw(exempt reject);
    refuses 'shares=10', in_zone('apf_priority_level shares=10;');

    accepts in_zone("apf_priority_level catch-all $_;") for qw(
        lendable=50% lendable=50 borrowing_limit=200 flow_seats=2 flow_seats=25%
        queues=4 hand_size=12 max_wait=500ms reject
    );
};

subtest apf_flowschema => sub {
    refuses value_of($_), in_zone("apf_flowschema reports level=catch-all $_;")
        for qw(precedence=0 precedence=10001 precedence=first flow=clients
        path=reports path=/a/*/b path=/a/./b path=/a//b* method=!GET
        if=($arg_a) if=$arg_a&&$arg_b if=$arg_a>5 if=!$arg_a if=yes);
    refuses 'nope', in_zone("apf_flowschema reports level=catch-all $_;")
        for qw(flow=$nope flow=$host:$nope if=$nope);
    refuses $_->[0], in_zone("apf_flowschema reports level=catch-all $_->[1];")
        for [ '(unclosed', 'path=~(unclosed' ], [ 'user', 'user=' ],
        [ 'users', 'users=alice' ], [ 'level', 'level=exempt' ];
    refuses 'bulk', in_zone('apf_flowschema reports level=bulk;');

    accepts in_zone("apf_flowschema reports level=catch-all $_;")
        for 'method=get', 'host=Shop.Example', '"user=alice, bob"',
        'flow=${host}:$arg_key', 'precedence=10000 path=/a', 'path=/.*',
        'flow="client" precedence="5"';
};

subtest 'the other directives' => sub {
    refuses 'missing', in_http('apf missing;');
    refuses 'maybe',   in_http('apf_dry_run maybe;');
    refuses '200',     in_http('apf_status 200;');
    refuses 'loud',    in_http('apf_log_level loud;');
};

done_testing;
