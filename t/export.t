# Objects that apf_admin serves, loaded back through apf_manifests.

use v5.36;
use lib 't/lib';
use APF::Test;

use List::Util qw(pairs);

my $API    = 'apis/flowcontrol.apiserver.k8s.io/v1';
my $SERVER = 'location /apf/ { apf_admin; }';

# A schema's parameters, and those that no manifest can express.
my @CASES = (
    q{}                                      => q{},
    'user=alice,bob'                         => q{},
    'user=system:serviceaccount:ns:*'        => q{},
    'user=al*,bob'                           => 'user',
    'group=staff'                            => q{},
    'group=~st.*'                            => 'group',
    'user=alice group=staff'                 => 'user, group',
    'host=*.test'                            => 'host',
    'if=$http_a$http_b'                      => 'if',
    'path=/*'                                => q{},
    'path=/v1/*'                             => q{},
    'path=/v1/a'                             => 'path',
    'path=/v1/a*'                            => 'path',
    'path=/api/*'                            => 'path',
    '"path=~^/v\\\\d{1,2}/,/a%20b/*,/\\,/*"' => 'path',
    'path=/v1/* method=GET,POST'             => q{},
    'path=/v1/* method=PURGE,PUT'            => 'method',
    'method=GET'                             => 'method',
    'method=POST verb=create,post,watch'     => 'method',
    'verb=list,watch,post'                   => q{},
    'resource=pods,pods/log api_group=core'  => q{},
    'resource=po*'                           => 'resource',
    'resource=pods path=/api/*'              => 'path',
    'namespace=*'                            => q{},
    'namespace=ns'                           => q{},
    q{namespace=ns,''}                       => q{},
    'namespace=No_Label'                     => 'namespace',
);

my @QUESTIONS;

for my $path (
    qw(/v1/a /v1/a/b /v1/ab /v1 /api/v1/pods /api/v1/pods?watch=1
    /api/v1/watch/pods /api/v1/namespaces/ns/pods/p/log /apis/a/v1/pods)
    )
{
    push @QUESTIONS, map { "path=$path&method=$_" } qw(GET HEAD POST PURGE);
}

push @QUESTIONS, map { "path=/&$_" } qw(user=alice user=bob host=a.test
    user=alice&group=staff user=carol&group=staff
    user=system:serviceaccount:ns:a user=system:serviceaccount:ns2:a);

sub zones (@insides) {
    return join "\n",
        map { "apf_zone z$_ seats=50 size=1m { $insides[$_] }" } keys @insides;
}

sub serve ($http, %files) {
    return (start(http => $http, server => $SERVER, files => \%files))[0];
}

sub get ($nginx, $path) {
    return $nginx->request("/apf/$path");
}

sub object ($nginx, $path) {
    return decode_json(get($nginx, $path)->body);
}

# Another nginx, with what this one's zones export.
sub copy_of ($nginx, $count) {
    my %files;

    for my $zone (map { "z$_" } 0 .. $count - 1) {
        $files{"$zone.json"} = join "\n",
            map { get($nginx, "$zone/$API/$_")->body }
            qw(flowschemas prioritylevelconfigurations);
    }

    return serve(zones(map { "apf_manifests z$_.json;" } 0 .. $count - 1),
        %files);
}

sub notes ($object) {
    return $object->{metadata}{annotations}
        ->@{qw(nginx-apf/directive nginx-apf/not-expressed)};
}

subtest 'a schema never comes back wider' => sub {
    my @cases = pairs @CASES;
    my $first = serve(zones(
        map { "apf_flowschema s level=catch-all flow=user $_->[0];" } @cases
    ));
    my $copy = copy_of($first, scalar @cases);
    my @directives;

    for my $i (keys @cases) {
        my ($match, $lost) = $cases[$i]->@*;
        my @notes = notes(object($first, "z$i/$API/flowschemas/s"));
        my (@wider, @narrower);

        for my $question (@QUESTIONS) {
            my ($was, $is) =
                map { object($_, "z$i/explain?$question")->{schema} eq 's' }
                $first, $copy;

            push @wider,    $question if $is  && !$was;
            push @narrower, $question if $was && !$is;
        }

        push @directives, $notes[0];
        is $notes[1] // q{}, $lost, "\"$match\" loses \"$lost\"";
        is "@wider",         q{},   'matches no more';
        is "@narrower",      q{},   'and no less' if !$lost;
    }

    my $again = serve(zones(@directives));

    is_deeply [
        map { (notes(object($again, "z$_/$API/flowschemas/s")))[0] }
            keys @cases
        ],
        \@directives, 'the annotated directives load, and say the same';
};

subtest 'names, order and levels' => sub {
    my $level = 'apf_priority_level Big_Jobs shares=7 lendable=50% '
        . 'queue_length=9 flow_seats=25% max_wait=1500ms;';
    my $first = serve(zones(<<~"END"));
        $level
        apf_flowschema z level=Big_Jobs group=a precedence=1;
        apf_flowschema y level=Big_Jobs group=b flow=\$http_key;
        apf_flowschema X.1 level=Big_Jobs group=c;
        apf_flowschema b level=exempt flow=none;
        END
    my $copy = copy_of($first, 1);
    my $big  = object($first, "z0/$API/prioritylevelconfigurations/Big_Jobs");

    like join(q{ },
        map { object($copy, "z0/explain?path=/&group=$_")->{schema} } 'a,b,c',
        'b,c', 'c', 'd'),
        qr/^z y x-1-\w{8} b$/, 'the written order holds';
    like $big->{metadata}{name}, qr/^big-jobs-\w{8}$/, 'a name becomes DNS';
    is_deeply [ notes($big) ],
        [ $level, 'a queue per flow, flow_seats, max_wait' ],
        'and the annotations keep the rest';
    is object($copy, 'z0/explain?path=/healthz')->{schema}, 'probes',
        'the built-in probes are there again';
    like scalar get($first, "z0/$API/flowschemas")->header('Warning'),
        qr/299 - "/, 'kubectl is told to warn';
};

subtest 'a path that is not text' => sub {
    my $directive = 'apf_flowschema s level=exempt path=/a%0Ab,/%FF;';

    is + (notes(object(serve(zones($directive)), "z0/$API/flowschemas/s")))[0],
        $directive, 'is spelt as it was written';
};

sub list ($nginx, $resource) {
    return object($nginx, "z0/$API/$resource")->{items}->@*;
}

sub sources ($nginx) {
    return join q{, }, map {
        "$_->{metadata}{name} "
            . $_->{metadata}{annotations}{'nginx-apf/source'} =~ s{.*/|:.*}{}gr
    } map { list($nginx, $_) } qw(flowschemas prioritylevelconfigurations);
}

sub load ($objects, $more = q{}) {
    return serve(
        zones("apf_manifests a.json $more;"),
        'a.json' => JSON::PP->new->encode($objects)
    );
}

sub warnings_of ($nginx) {
    return join "\n", $nginx->error_log =~ /\[warn\] \S+ (.*)/g;
}

subtest 'built-in objects' => sub {
    my $first = serve(zones(q{}));
    my @all =
        map { list($first, $_) } qw(flowschemas prioritylevelconfigurations);
    my $built_in = 'exempt built in, probes built in, catch-all built in, '
        . 'catch-all built in, exempt built in';

    is sources($first), $built_in, 'are listed';
    is scalar get($first, "z0/$API/flowschemas")->header('Warning'), undef,
        'with no warning';

    for my $more (q{}, 'queues=per_flow') {
        my $copy = load(\@all, $more);

        is sources($copy),     $built_in, "and stay in force: \"$more\"";
        is warnings_of($copy), q{},       'silently';
    }

    $all[0]{metadata}{name}                          = 'masters';
    $all[0]{spec}{matchingPrecedence}                = 5;
    $all[1]{metadata}{name}                          = 'renamed';
    $all[2]{spec}{distinguisherMethod}{type}         = 'ByNamespace';
    $all[3]{spec}{limited}{nominalConcurrencyShares} = 6;

    is sources(load(\@all)),
        'exempt built in, renamed a.json, probes built in, masters a.json, '
        . 'catch-all a.json, catch-all a.json, exempt built in',
        'an edited or renamed copy takes effect';

    $all[4]{spec}{typo} = 1;
    like + (check_config(
        http  => zones('apf_manifests a.json;'),
        files => { 'a.json' => JSON::PP->new->encode(\@all) }
    ))[1], qr/\[emerg\].*typo/, 'and a broken one is refused';
};

subtest 'a zone with the most schemas loads back' => sub {
    my $first = serve(zones(
        join "\n",
        map { "apf_flowschema s$_ level=exempt user=u$_ flow=user;" }
            10_001 .. 20_000
    ));

    is object(copy_of($first, 1), 'z0/explain?path=/&user=u10001')->{schema},
        's10001', 'since the built-in ones do not count';
};

subtest 'loading an inexact copy' => sub {
    my $first = serve(zones(<<~'END'));
        apf_priority_level jobs;
        apf_flowschema exact level=jobs group=a flow=user;
        apf_flowschema lossy level=jobs path=/a;
        END
    my @all =
        map { list($first, $_) } qw(flowschemas prioritylevelconfigurations);
    my $named = sub (@arguments) {
        return join q{ },
            warnings_of(load(@arguments)) =~
            /"(\w+)" is a copy that does not express (".*?").* in \S+json:1$/mg;
    };

    is $named->(\@all), 'lossy "path, flow" jobs "a queue per flow"',
        'warns of each, and of what it lacks';
    is $named->(\@all, 'queues=per_flow'), 'lossy "path, flow"',
        'but not of what was restored';

    delete $_->{metadata}{annotations}{'nginx-apf/not-expressed'} for @all;
    is $named->(\@all), q{}, 'nor once the annotation is gone';
};

done_testing;
