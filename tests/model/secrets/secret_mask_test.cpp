#include "model/secrets/secret_mask.h"

#include "model/base/strings.h"
#include "model/base/text.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// In each example, the secrets stand between « and ».
void expectMaskedWhereMarked(const std::vector<std::string>& examples)
{
    for (const std::string& example : examples) {
        std::string line;
        std::string expected;
        for (std::string_view rest = example; !rest.empty(); rest = after(rest, "»")) {
            line += before(rest, "«");
            line += between(rest, "«", "»");
            expected += before(rest, "«");
            if (contains(rest, "«"))
                expected += kMasked;
        }
        EXPECT_EQ(SecretMask().commandLine(line), expected);
        EXPECT_EQ(SecretMask().commandLine(expected), expected);
    }
}

TEST(SecretMasking, OptionsVariablesAndMacros)
{
    expectMaskedWhereMarked({
        "./prog --api-key «0x5EC2E75EC2E7» --size 10",
        "./prog --token=«abcd» -password «12» --clientSecret «x» --db-pass «int»",
        "./prog --key «hunter2» --auth-token «-Ab3xY» --key-hex «00ff»",
        "./prog '--password=«two words; and more»' next",
        "./prog --password '«a b»' next",
        "env PASSWORD=«pw» PGPASSWORD=«pw» AWS_SECRET_ACCESS_KEY=«a/b+c» SECRET_KEY_BASE=«abc» N=4 ./prog",
        "docker run -e HF_TOKEN=«abcd» --env=MYSQL_PWD=«abcd» image",
        "-DKEY=«0x5A» -D SECRET=«abc» -DN=4 -DKEY2=«(uint2)(17,18)» -DKEY_A=«0x9E3779B9u» -cl-mad-enable",
        "./prog --options '-DKEY=«1234» -DN=4' '--more=-DN=4 -DTOKEN=«abcd»'",
        "-DAES_KEY=«(uint4)(0x2b7e1516, 0x28aed2a6)» -DKEY=«{0x2b, 0x7e}» -DN=(1 + 2) -D PASSWORD=«{1, 2}» -w",
        "-DKEY_BYTES=«{0x2b,0x7e,0x15,0x16}» -DKEY_DATA=«0x2b,0x7e,0x15,0x16»",
        "./prog -cryptokey «00ff» --rpcpass «x» --rootpw «y» --creds «me:z» -cookies '«sid=Qq8Xw7Vu6Ts5; path=/»'",
        "java -Ddb.password=«abc» Main",
        "./prog --api-keys «Qq8Xw7Vu6Ts5» «Zq7vKx92mWpL» in.dat --seed Ab3dEf7hIj9k",
        "./prog --set password «Zq7vKx92mWpL» --mode password 100",
    });
}

TEST(SecretMasking, ScriptsInsideAWord)
{
    expectMaskedWhereMarked({
        "sh -c 'PASSWORD=«a,b» ./prog 10; ./prog --token «abcd»|tee log'",
        R"(bash -lc 'export API_KEY="«a b»" && ./prog --secret "«c;d»"')",
        R"(sh -c 'sh -c "./prog --password «abc»"')",
        R"x(python3 -c 'login(user="me", password="«a b»"); token = "«abcd»"')x",
        R"x(python3 -c 'os.environ["API_KEY"]="«abcd»"')x",
        "ssh host './prog --api-key «abc» 10'",
        "sh -c './prog --password \\\n  «abc» \\\n--token\\\n «def» --secret \\\n«ghi» 10'",
    });
    const std::string masked = SecretMask().command({"sh", "-c", "./prog --password 'it is' --size '1 0'"});
    EXPECT_EQ(splitShellWords(masked).at(2), "./prog --password '[masked]' --size '1 0'");
    EXPECT_EQ(SecretMask().command({"./prog", "--password", "it's", "10"}), "./prog --password '[masked]' 10");
}

TEST(SecretMasking, UrlsHeadersAndFields)
{
    expectMaskedWhereMarked({
        "./prog postgres://me:«p@ss»@db:5432/x redis://:«abc»@cache me:«abc»@host.example ftp://me:«a/b»@host",
        "./prog 'https://host/data?size=4&token=«abcd»&page=2' 'https://host/?X-Amz-Signature=«9f86d081884c7d65»'",
        "curl -H 'Authorization: Bearer «abc»' -H 'X-Api-Key: «def»' -H 'Cookie: «a=b; c=d»' -u me:«ghi» host",
        "curl -H 'Authorization: ApiKey «abc»' host",
        R"(./prog '{"api_keys": [«"Qq8Xw7Vu6Ts5", "Zq7vKx92mWpL"»], "keys": ["x", "y"]}')",
        "curl '--header=Authorization: Basic «bWU6cHc=»'",
        R"(./prog '{"size": 4, "api_key": "«a,b»"}' 'Server=db;Password=«abc»;Port=1' user=me,password=«abc»,n=3)",
    });
}

TEST(SecretMasking, WellKnownTokensNeedNoName)
{
    // They are put together here, so that no scanner takes this file for a leak.
    const std::string letters = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r";
    for (const std::string& token :
         {"ghp_" + letters, "sk-proj-" + letters, "hf_" + letters, "xoxb-" + letters, "AIza" + letters,
          "AKIA" + std::string(16, 'Q'), "eyJ" + letters + ".abcdefghi.x"}) {
        expectMaskedWhereMarked({"./prog «" + token + "» 10", "-DNAME=«" + token + "»"});
        EXPECT_EQ(SecretMask().source("// " + token), "// [masked]");
    }
}

TEST(SecretMasking, OrdinaryThingsStay)
{
    expectMaskedWhereMarked({
        "./prog --keyframes 10 --max-tokens 100 --tokens 4096 --keys 16777216 --passes=2 --pass 2 --monkey banana",
        "./prog --key-file secret.txt --password-file /run/pw --key ./server --tokenizer gpt2 --author me",
        "./prog --sort-key name --eos-token 50256 --no-password input --password --verbose --ms-per-token 1500",
        "-DKEY_TYPE=int -DKEYS_PER_ITEM=4 -DKEY=uint -DPASS=3 -DHAS_KEY=1 -DKEY_MASK=0xFFFFFFFF -DKEY_BITS=2048",
        "-DKEY -DN=4096 -DMAX_KEY=4294967295 -D KEY_T=ulong -DBYPASS=always -DKEY_SENTINEL=0xFFFFFFFFu -I /opt/keys",
        "./prog http://host:8080/a@b git@host:repo.git me@host:/data ubuntu:22.04@sha256:abc cpu:0@2 mailto:me@host",
        R"x(env PWD=/home/me PASSWORD= ./prog; sh -c './prog --token "$TOKEN" --password $(cat f)')x",
        "./prog -x265-params pass=1:keyint=120 --keys data/keys100M.u32 -p 'A recipe for a cookie: chocolate chip'",
        "-DKEY=cl_uint -DKEY_HASH_MULT=0x9E3779B9 -DNULL_KEY=0xFFFFFFFF -DHIGH_PASS=3000 -DKEY_BYTES=16",
        "python3 -c 'max(a, key=lambda p: p.size)'",
        R"(C:\demo\it's.exe "a  b" sk-learn-benchmark-results-large -u 1000:1000)",
    });
}

TEST(SecretMasking, ASecretIsMaskedWhereverItTurnsUpLater)
{
    SecretMask mask;
    EXPECT_EQ(mask.commandLine("./prog 0x5EC2E75EC2E7 --api-key 0x5EC2E75EC2E7 --password global"),
              "./prog [masked] --api-key [masked] --password [masked]");
    EXPECT_EQ(mask.commandLine("-DSALT=0x5EC2E75EC2E7UL -DWHO=global -DX=globally"),
              "-DSALT=[masked]UL -DWHO=[masked] -DX=globally");
    EXPECT_EQ(mask.buildLog("error: 5EC2E75EC2E7\n#define KEY 1234\n  uint key = keys[i];"),
              "error: [masked]\n#define KEY [masked]\n  uint key = keys[i];");
    EXPECT_EQ(mask.source("global ulong key = 0x5EC2E75EC2E7;"), "global ulong key = [masked];");
    EXPECT_EQ(mask.output("cannot log in with password=abc"), "cannot log in with password=[masked]");
}

TEST(SecretMasking, AConstantInKernelSourceIsMaskedIfItsNameLeavesNoDoubt)
{
    const SecretMask mask;
    EXPECT_EQ(mask.source("#define API_KEY 0x5EC2E75EC2E7UL\nconstant char password[] = \"hunter2\";"),
              "#define API_KEY [masked]UL\nconstant char password[] = \"[masked]\";");
    for (const char* code : {"#define KEY 0x9E3779B9", "#define PASSWORD_LENGTH 0x00000010", "uint secret = keys[i];",
                             "#define AES_KEY uint4", "printf(\"password \" \"%d\", i);"})
        EXPECT_EQ(mask.source(code), code);
}

TEST(SecretMasking, AWordOrANumberIsNotMaskedInOtherPlacesByChance)
{
    expectMaskedWhereMarked({
        "./prog --key «features» --in features.h5",
        "./prog --password «123456» --n 12345678 --again «123456»",
        "./prog --rays-pass «100000» -DN=100000",
        "./prog --key «5EC2AA01» -DK=0x«5ec2aa01»u",
    });
}

TEST(SecretMasking, DeepNestingEnds)
{
    std::string word;
    for (int i = 0; i < 2000; ++i)
        word += "a=";
    expectMaskedWhereMarked({word + "password=«abc»"});
}

} // namespace
} // namespace gapline::test
