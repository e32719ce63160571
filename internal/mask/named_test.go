package mask

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://ada:pw@host/a?q=1":                               "https://ada:***@host/a?q=1",
		"https://ghp_token@host/":                                 "https://***@host/",
		"https://host/@ada?mail=a@b.c":                            "https://host/@ada?mail=a@b.c",
		"https://host/?Access_Token=a&page=2#id_token=b&state=ok": "https://host/?Access_Token=***&page=2#id_token=***&state=ok",
		"https://host/?X-Amz-Signature=a&user%5Bpassword%5D=b":    "https://host/?X-Amz-Signature=***&user%5Bpassword%5D=***",
		"https://host/a;jsessionid=a?b":                           "https://host/a;jsessionid=***?b",
		"https://host/?code=DE&key=name&author=ada&tokens=5":      "https://host/?code=DE&key=name&author=ada&tokens=5",
		"https://host/?code=0123456789abcdef":                     "https://host/?code=***",
		"https://host/?next=%2Fin%3Ftoken%3Dabc%26x%3D1":          "https://host/?next=%2Fin%3Ftoken%3D***%26x%3D1",
		"https://host/?next=https://other/in?token=abc":           "https://host/?next=https://other/in?token=***",
	} {
		if got := URL(given); got != want {
			t.Errorf("%s gave %s, want %s", given, got, want)
		}
	}
}

func TestText(t *testing.T) {
	for given, want := range map[string]string{
		`{"user": "ada", "password": "a \" b", "n": 1}`:    `{"user": "ada", "password": "***", "n": 1}`,
		`{body: "{\"apiKey\":\"abc\"}"}`:                   `{body: "{\"apiKey\":\"***\"}"}`,
		`user=ada&password=hunter&remember=1`:              `user=ada&password=***&remember=1`,
		`Authorization: Bearer abcdefgh12`:                 `Authorization: ***`,
		`got eyJhbGciOiJIUzI1.eyJzdWIiOiIx.c2ln back`:      `got *** back`,
		`failed at https://host/?token=abc (retrying)`:     `failed at https://host/?token=*** (retrying)`,
		`{credentials: "include", withCredentials=true}`:   `{credentials: "include", withCredentials=true}`,
		`Unexpected token: '<' in JSON`:                    `Unexpected token: '<' in JSON`,
		`Invalid password: too short; session: expired`:    `Invalid password: too short; session: expired`,
		`tests pass=12, keyCode: 13, author: "Ada", id=77`: `tests pass=12, keyCode: 13, author: "Ada", id=77`,
	} {
		if got := Text(given); got != want {
			t.Errorf("%s gave %s, want %s", given, got, want)
		}
	}
}

func TestPlantedSecretsNeverSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "Z9" + rapid.StringMatching(`[a-z0-9]{8,30}`).Draw(t, "secret")
		name := rapid.SampledFrom([]string{"token", "API_KEY", "client-secret", "newPassword", "X-Auth-Token"}).Draw(t, "name")
		form := rapid.SampledFrom([]string{"https://h/?a=1&N=S#f", "https://u:S@h/", `{"N":"S"}`, "{N: 'S'}", "N=S", "Bearer S"}).Draw(t, "form")
		around := rapid.StringMatching(`[a-z ,.]{0,40}`)
		text := around.Draw(t, "before") + " " + strings.NewReplacer("N", name, "S", secret).Replace(form) + " " + around.Draw(t, "after")
		if got := TextUpTo(text, rapid.IntRange(1, 200).Draw(t, "limit")); strings.Contains(got, "Z9") {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestHeaders(t *testing.T) {
	got := Headers(map[string]string{
		"Authorization": "Basic YTpi", "X-Amz-Credential": "AKIA/1", "Referer": "https://host/?token=abc",
		"Access-Control-Allow-Credentials": "true", "Access-Control-Allow-Headers": "authorization, x-token",
	})
	want := map[string]string{
		"Authorization": "***", "X-Amz-Credential": "***", "Referer": "https://host/?token=***",
		"Access-Control-Allow-Credentials": "true", "Access-Control-Allow-Headers": "authorization, x-token",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkNamesAndColons(b *testing.B) {
	for _, size := range []int{1 << 14, 1 << 18} {
		text := strings.Repeat("token:", size/len("token:"))
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				Text(text)
			}
		})
	}
}
