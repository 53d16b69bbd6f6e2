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

done_testing;
