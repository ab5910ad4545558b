#include "model/secrets/secret_mask.h"

#include <gtest/gtest.h>

namespace gapline::test {

TEST(HostLineSecrets, ALiteralUnderASecretsNameIsMasked)
{
    for (const char* line :
         {R"(PASSWORD = "hunter2")", R"(static const char api_key[] = "hunter2";)", R"(password: str = 'hunter2')",
          R"(std::string secret{"hunter2"};)", R"(connect(user="me", password=b"hunter2"))",
          R"(os.environ["API_KEY"] = "hunter2")", R"(setenv("API_KEY", "hunter2", 1);)", R"({"token": "hunter2"})",
          R"(#define DB_PASSWORD "hunter2")", R"(open("Server=db;Password=hunter2;"))", R"(build("-DKEY=hunter2"))",
          R"(get("https://me:hunter2@example.org"))", R"(if (password == "hunter2"))", R"(API_TOKEN = """hunter2""")",
          R"(add_argument("--password", type=str, default="hunter2"))"}) {
        const std::string masked = SecretMask().hostLine(line);
        EXPECT_TRUE(isMasked(masked)) << line;
        EXPECT_EQ(masked.find("hunter2"), std::string::npos) << masked;
    }
}

TEST(HostLineSecrets, APasswordWithoutANameIsMaskedByItsPlaceOrItsLook)
{
    for (const char* line :
         {R"(ftp.login("bob", "hunter2"))", R"(get(url, auth=("bob", "hunter2")))",
          R"(HTTPBasicAuth(name(), 'hunter2'))", R"(mysql_real_connect(db, "host", "bob", "hunter2", 0);)",
          R"(FTP("host", "bob", "hunter2"))", R"(start("bob", "hunter2!"))", R"(start("x9hunter2"))"})
        EXPECT_EQ(SecretMask().hostLine(line).find("hunter2"), std::string::npos) << line;
    for (const char* line :
         {R"(clCreateKernel(program, "Convolution2D", &error);)", R"(run("conv3x3relu", "complex128"))",
          R"(connect(a); puts("connected");)", R"(printf("%8.3f\n", x);)"})
        EXPECT_EQ(SecretMask().hostLine(line), line);
}

TEST(HostLineSecrets, OrdinaryCodeStaysAsItIs)
{
    for (const char* line :
         {"rows.sort(key=len)", "password = getpass()", "int key = keys[i];", R"(key = getenv("API_KEY");)",
          "for key, value in items: total += value", R"(puts("");)", "c = a[i:j]@b", "#define KEY_TYPE int"})
        EXPECT_EQ(SecretMask().hostLine(line), line);
}

} // namespace gapline::test
