# Every configuration in the manual loads, and every link leads somewhere.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Basename qw(basename dirname);

my @PAGES = glob '*.md docs/*.md deploy/*.md';

my %FILES = (
    (map { basename($_) => read_file($_) } glob 'conf/*'),
    'policy/shop.yaml' => read_file('t/data/manifests/shop.yaml'),
    'redis-password'   => 'secret',
);

# Supplies what an excerpt leaves out: its context, and the names that it uses.
sub complete ($text) {
    if ($text =~ /\A\s*apf_(?:flowschema|priority_level|manifests|fleet)/) {
        my %levels = map { $_ => 1 } $text =~ /\blevel=([\w-]+)/g;

        delete @levels{ qw(exempt catch-all),
            $text =~ /apf_priority_level (\S+)/g };
        $text .= "apf_priority_level $_;\n" for sort keys %levels;
        $text = "apf_zone api seats=100 {\n$text}\n";
    }

    $text = "server {\n$text}\n" if $text =~ /\A\s*location/;
    $text = "http {\n$text}\n"   if $text !~ /^http \{/m;
    $text =~ s/^http \{\K/ apf_zone api seats=100 {}/m if $text !~ /apf_zone/;

    return $text;
}

# Keeps "nginx -t" on loopback, and inside its own directory.
sub confine ($text) {
    my $servers = 0;

    $text =~ s/\blisten\s+[^\s;]+[^;]*;//g;
    $text =~ s/\bserver \{\K/"listen {{address:s@{[ $servers++ ]}}};"/ge;
    $text =~ s{/(?:var/log|etc)/nginx/}{{{dir}}/}g;
    $text =~ s/\bapf_fleet \K[a-z][\w.-]*(?=:\d)/127.0.0.1/g;

    return $text;
}

sub anchors ($page) {
    return
        map { lc s/[^\w -]//gr =~ tr/ /-/r } read_file($page) =~ /^#+ (.*)/mg;
}

for my $page (@PAGES) {
    my $text = read_file($page);

    for my $excerpt ($text =~ /^ *```nginx\n(.*?)^ *```/msg) {
        my ($ok, $output) = check_config(
            config => confine(complete($excerpt)),
            files  => \%FILES
        );

        unlike $ok ? $output : "[warn] $output", qr/\[warn\]/,
            "$page: " . $excerpt =~ s/\n.*//sr;
    }

    for my $link (grep { !m{://} } $text =~ /\]\(([^)\s]+)\)/g) {
        my ($file, $anchor) = split /#/, $link;
        my $path = length $file ? dirname($page) . "/$file" : $page;

        ok -e $path && (!$anchor || grep { $_ eq $anchor } anchors($path)),
            "$page links to $link";
    }
}

subtest 'the reference has every directive and variable' => sub {
    my $reference = read_file('docs/directives.md');
    my $source    = join q{},
        map { read_file("ngx_http_apf_module/$_") }
        qw(ngx_http_apf_module.c request/ngx_http_apf_variables.c);

    like $reference, qr/`\$?$_\b/, $_
        for $source =~ /ngx_string\("(apf\w*)"\)/g;
};

done_testing;
